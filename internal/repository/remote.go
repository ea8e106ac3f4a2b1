package repository

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"maps"
	"net"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/sideband"
	"github.com/go-git/go-git/v5/plumbing/transport"
	githttp "github.com/go-git/go-git/v5/plumbing/transport/http"

	"github.com/kedge/kedge/internal/argo"
)

const maxDownloadBytes = 64 << 20

var errTooLarge = faultf("it is larger than the %d MiB that kedge downloads, or the %d MiB that it unpacks; keep the manifests in a smaller repository",
	maxDownloadBytes>>20, maxUnpackedBytes>>20)

// session is one conversation with git-upload-pack. It ends with its context.
type session interface {
	AdvertisedReferencesContext(context.Context) (*packp.AdvRefs, error)
	UploadPack(context.Context, *packp.UploadPackRequest) (*packp.UploadPackResponse, error)
}

func fetchRemote(ctx context.Context, request Request) (Commit, error) {
	if err := request.Credentials.check(); err != nil {
		return Commit{}, err
	}
	// The libraries do not all pass on a reader's error, so the context carries it.
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	connect := connectHTTPS
	if request.Address.Scheme == argo.SSH {
		connect = connectSSH
	}
	server, err := connect(ctx, request, &meter{left: maxDownloadBytes, stop: stop})
	if err != nil {
		return Commit{}, err
	}
	commit, err := download(ctx, server, request)
	if cause := context.Cause(ctx); err != nil && cause != nil {
		err = cause
	}
	return commit, err
}

func download(ctx context.Context, server session, request Request) (Commit, error) {
	advertised, err := server.AdvertisedReferencesContext(ctx)
	if err != nil {
		return Commit{}, err
	}
	references := maps.Clone(advertised.References)
	maps.Copy(references, advertised.Peeled)
	if advertised.Head != nil {
		references[string(plumbing.HEAD)] = *advertised.Head
	}
	id, err := resolve(references, request.Revision)
	if err != nil || id.String() == request.Known {
		return Commit{ID: request.Known, Head: headOf(advertised)}, err
	}
	asked := ask(advertised, id)
	response, err := server.UploadPack(ctx, asked)
	if err != nil {
		return Commit{}, err
	}
	defer func() { _ = response.Close() }()
	var stream io.Reader = response
	if asked.Capabilities.Supports(capability.Sideband64k) {
		stream = sideband.NewDemuxer(sideband.Sideband64k, response)
	}
	pack, err := io.ReadAll(stream)
	if err != nil {
		return Commit{}, err
	}
	objects, err := unpack(pack)
	if err != nil {
		return Commit{}, err
	}
	return open(objects, id, request.Known, headOf(advertised))
}

func headOf(advertised *packp.AdvRefs) string {
	for _, link := range advertised.Capabilities.Get(capability.SymRef) {
		if branch, found := strings.CutPrefix(link, "HEAD:"); found {
			return branch
		}
	}
	return ""
}

// ask requests one commit without its history, or all history if the server offers no other way to it.
func ask(advertised *packp.AdvRefs, id plumbing.Hash) *packp.UploadPackRequest {
	request := packp.NewUploadPackRequest()
	for _, wanted := range []capability.Capability{capability.Sideband64k, capability.OFSDelta, capability.NoProgress, capability.Shallow} {
		if advertised.Capabilities.Supports(wanted) {
			_ = request.Capabilities.Set(wanted) // it fails only for one that takes arguments
		}
	}
	if advertised.Capabilities.Supports(capability.AllowReachableSHA1InWant) || advertised.Head != nil && *advertised.Head == id {
		request.Wants = []plumbing.Hash{id}
	}
	var tips []plumbing.Hash
	for name, tip := range advertised.References {
		if tip == id || advertised.Peeled[name] == id {
			request.Wants = []plumbing.Hash{tip}
		}
		if strings.HasPrefix(name, "refs/heads/") || strings.HasPrefix(name, "refs/tags/") {
			tips = append(tips, tip)
		}
	}
	if len(request.Wants) == 0 {
		plumbing.HashesSort(tips)
		request.Wants = slices.Compact(tips)
	} else if request.Capabilities.Supports(capability.Shallow) {
		request.Depth = packp.DepthCommits(1)
	}
	return request
}

// meter ends a fetch that has downloaded too much.
type meter struct {
	left int
	stop context.CancelCauseFunc
}

type meteredReader struct {
	io.ReadCloser
	*meter
}

func (r meteredReader) Read(p []byte) (int, error) {
	n, err := r.ReadCloser.Read(p)
	if r.left -= n; r.left < 0 {
		r.stop(errTooLarge)
		return 0, errTooLarge
	}
	return n, err
}

// explain words a failure the same way each time, so that an outage is one write of a status.
func explain(ctx context.Context, err error) error {
	if unexpected, ok := errors.AsType[*plumbing.UnexpectedError](err); ok {
		err = unexpected.Err
	}
	if own, ok := errors.AsType[fault](err); ok {
		return own
	}
	if answer, ok := errors.AsType[*githttp.Err](err); ok {
		return faultf("the server answers with HTTP status %d", answer.StatusCode())
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fault("the server's certificate is not trusted for that name; for a private authority, put tlsCACertData in a repository Secret")
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return fault("its host name cannot be resolved")
	}
	failure, isNetwork := errors.AsType[*net.OpError](err)
	switch {
	case ctx.Err() != nil:
		return faultf("it could not be read within %s", Timeout)
	case errors.Is(err, transport.ErrAuthenticationRequired), errors.Is(err, transport.ErrAuthorizationFailed):
		return fault("the server wants other credentials; put them in a repository Secret in the Application's namespace")
	case errors.Is(err, transport.ErrRepositoryNotFound):
		return fault("the server has no such repository, or hides it from these credentials")
	case errors.Is(err, transport.ErrEmptyRemoteRepository), errors.Is(err, packp.ErrEmptyAdvRefs):
		return fault("it has no commits")
	case isNetwork:
		return faultf("the connection failed: %v", failure.Err)
	}
	return fault("the server did not send the commit; check the address and the revision")
}

package repository

import (
	"context"
	"errors"
	"io"
	"net"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/transport"
	"golang.org/x/crypto/ssh"
)

// sshSession stands in for go-git's own, which reads the server's ssh_config and cannot give up on
// a handshake.
type sshSession struct {
	in  io.WriteCloser
	out io.ReadCloser
}

func connectSSH(ctx context.Context, request Request, downloaded *meter) (session, error) {
	address := net.JoinHostPort(request.Address.Host, request.Address.Port)
	config, err := sshConfig(request.Address.User, address, request.Credentials)
	if err != nil {
		return nil, err
	}
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	secured, channels, requests, err := ssh.NewClientConn(conn, address, config)
	if mismatch, ok := errors.AsType[*ssh.AlgorithmNegotiationError](err); ok && mismatch.What == "host key" {
		return nil, errHostKey
	} else if err != nil && strings.Contains(err.Error(), "unable to authenticate") {
		return nil, transport.ErrAuthorizationFailed
	} else if err != nil {
		return nil, err
	}
	remote, err := ssh.NewClient(secured, channels, requests).NewSession()
	if err != nil {
		return nil, err
	}
	in, err := remote.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := remote.StdoutPipe()
	if err != nil {
		return nil, err
	}
	path := request.Address.Path
	if strings.HasPrefix(path, "/~") {
		path = path[1:]
	}
	quoted := "'" + strings.NewReplacer("'", `'\''`, "!", `'\!'`).Replace(path) + "'"
	return sshSession{in, meteredReader{io.NopCloser(out), downloaded}}, remote.Start("git-upload-pack " + quoted)
}

func sshConfig(user, address string, credentials Credentials) (*ssh.ClientConfig, error) {
	if credentials["sshPrivateKey"] == "" {
		return nil, fault("it needs a repository Secret in the Application's namespace, with sshPrivateKey and sshKnownHosts")
	}
	signer, err := ssh.ParsePrivateKey([]byte(credentials["sshPrivateKey"]))
	if err != nil {
		return nil, fault("sshPrivateKey in its Secret is not a private key without a passphrase")
	}
	known, err := hostKeysFor(address, credentials["sshKnownHosts"])
	if err != nil {
		return nil, err
	}
	return &ssh.ClientConfig{User: user, Auth: []ssh.AuthMethod{ssh.PublicKeys(signer)}, HostKeyCallback: known.check, HostKeyAlgorithms: known.algorithms()}, nil
}

func (s sshSession) AdvertisedReferencesContext(context.Context) (*packp.AdvRefs, error) {
	advertised := packp.NewAdvRefs()
	err := advertised.Decode(s.out)
	switch {
	case errors.Is(err, packp.ErrEmptyInput):
		return nil, transport.ErrRepositoryNotFound
	case err == nil && advertised.IsEmpty():
		return nil, transport.ErrEmptyRemoteRepository
	}
	return advertised, err
}

func (s sshSession) UploadPack(_ context.Context, request *packp.UploadPackRequest) (*packp.UploadPackResponse, error) {
	if err := request.UploadRequest.Encode(s.in); err != nil {
		return nil, err
	}
	if err := pktline.NewEncoder(s.in).EncodeString("done\n"); err != nil {
		return nil, err
	}
	response := packp.NewUploadPackResponse(request)
	return response, response.Decode(s.out)
}

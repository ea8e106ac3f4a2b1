// Package kubeconfig reads a kubeconfig that a user has stored, and so must not reach the server's
// own files or programs.
package kubeconfig

import (
	"errors"
	"net/url"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
)

// Contained takes only what a kubeconfig itself holds. With anonymous, its user is passed over.
// The errors quote none of it, and read on from "the kubeconfig".
func Contained(text []byte, anonymous bool) (*rest.Config, error) {
	parsed, err := clientcmd.Load(text)
	if err != nil {
		return nil, errors.New("cannot be read as one")
	}
	current := parsed.Contexts[parsed.CurrentContext]
	if current == nil || parsed.Clusters[current.Cluster] == nil || parsed.AuthInfos[current.AuthInfo] == nil && !anonymous {
		return nil, errors.New("needs a current-context with a cluster and a user")
	}
	server, user := parsed.Clusters[current.Cluster], parsed.AuthInfos[current.AuthInfo]
	if anonymous {
		user = &api.AuthInfo{}
	}
	switch address, err := url.Parse(server.Server); {
	case user.Exec != nil || user.AuthProvider != nil:
		return nil, errors.New("has an exec or auth-provider plugin, which kedge does not run; give a token, or client-certificate-data and client-key-data")
	case server.CertificateAuthority+user.ClientCertificate+user.ClientKey+user.TokenFile != "":
		return nil, errors.New("names a file, which kedge does not read; put all in it with `kubectl config view --minify --flatten`")
	case err != nil || address.Scheme != "https" || address.User != nil || server.InsecureSkipTLSVerify:
		return nil, errors.New("must have an https server, with no user in its URL and no insecure-skip-tls-verify, since secrets are sent there")
	case server.ProxyURL+user.Username+user.Impersonate != "":
		return nil, errors.New("has a proxy-url, a username or an `as`, which are not supported; take it out")
	}
	return &rest.Config{
		Host: server.Server, BearerToken: user.Token,
		TLSClientConfig: rest.TLSClientConfig{ServerName: server.TLSServerName, CAData: server.CertificateAuthorityData, CertData: user.ClientCertificateData, KeyData: user.ClientKeyData},
	}, nil
}

package repository

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/transport"
	githttp "github.com/go-git/go-git/v5/plumbing/transport/http"
)

func connectHTTPS(ctx context.Context, request Request, downloaded *meter) (session, error) {
	address, credentials := request.Address, request.Credentials
	config, err := tlsConfig(credentials)
	if err != nil {
		return nil, err
	}
	host := strings.TrimSuffix(net.JoinHostPort(address.Host, address.Port), ":443")
	endpoint, err := transport.NewEndpoint((&url.URL{Scheme: "https", Host: host, Path: strings.TrimSuffix(address.Path, "/")}).String())
	if err != nil {
		return nil, err
	}
	// A token read from a file often ends in a newline.
	var auth transport.AuthMethod
	if token := strings.TrimSpace(credentials["bearerToken"]); token != "" {
		auth = &githttp.TokenAuth{Token: token}
	} else if password := strings.TrimRight(credentials["password"], "\r\n"); password != "" {
		auth = &githttp.BasicAuth{Username: cmp.Or(strings.TrimSpace(credentials["username"]), "x-access-token"), Password: password}
	}
	connections := &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: config}
	context.AfterFunc(ctx, connections.CloseIdleConnections)
	return githttp.NewClient(&http.Client{Transport: guardedTransport{connections, host, downloaded}}).NewUploadPackSession(endpoint, auth)
}

func tlsConfig(credentials Credentials) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if authority := credentials["tlsCACertData"]; authority != "" {
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM([]byte(authority)) {
			return nil, fault("tlsCACertData in its Secret is not a certificate in PEM")
		}
	}
	if certificate := credentials["tlsClientCertData"]; certificate != "" {
		pair, err := tls.X509KeyPair([]byte(certificate), []byte(credentials["tlsClientCertKey"]))
		if err != nil {
			return nil, fault("tlsClientCertData and tlsClientCertKey in its Secret are not a certificate and its key in PEM")
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// guardedTransport counts what is downloaded, and follows no redirect to another server.
type guardedTransport struct {
	next  http.RoundTripper
	host  string
	meter *meter
}

func (t guardedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme != "https" || !strings.EqualFold(strings.TrimSuffix(request.URL.Host, ":443"), t.host) {
		return nil, fault("the server redirects to another one; use the new address")
	}
	response, err := t.next.RoundTrip(request)
	if err == nil {
		response.Body = meteredReader{response.Body, t.meter}
	}
	return response, err
}

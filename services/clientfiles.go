package services

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/kedge/kedge/internal/durable"
)

// The files that a server writes into its data folder once it is ready. Only the owner may read them.
const (
	// KubeconfigFile holds the API's address and an administrator's credential.
	KubeconfigFile = "kubeconfig"
	// NATSContextFile holds a NATSContext.
	NATSContextFile = "nats-context.json"
)

// clientFiles returns the files that this process writes, in the order that it writes them.
func (s *Server) clientFiles() []string {
	switch {
	case s.config.runs(Intake):
		return []string{NATSContextFile, KubeconfigFile}
	case s.config.NATS == "":
		return []string{NATSContextFile}
	}
	return nil
}

// removeClientFiles keeps a script that waits for them from taking an earlier run's.
func (s *Server) removeClientFiles() error {
	for _, name := range s.clientFiles() {
		if err := os.Remove(filepath.Join(s.config.DataDir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func (s *Server) writeClientFiles() error {
	for _, name := range s.clientFiles() {
		content, err := json.MarshalIndent(s.NATS, "", "  ")
		if name == KubeconfigFile {
			content, err = s.kubeconfig()
		}
		if err != nil {
			return err
		}
		if err := s.writePrivately(name, content); err != nil {
			return err
		}
	}
	return nil
}

func (s *Server) kubeconfig() ([]byte, error) {
	const name = "kedge"
	installation := s.platform.Installation
	return clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: s.APIURL, CertificateAuthorityData: installation.Authority.Certificate}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: installation.AdminToken}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	})
}

// writePrivately puts a file in the data folder, for its owner alone.
func (s *Server) writePrivately(name string, content []byte) error {
	return durable.Replace(filepath.Join(s.config.DataDir, name), durable.Private, bytes.NewReader(content))
}

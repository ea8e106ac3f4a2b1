package repository

// Credentials are the keys of Argo CD's repository Secrets, with two more for what Argo keeps in
// ConfigMaps: sshKnownHosts and tlsCACertData.
type Credentials map[string]string

// check refuses what would otherwise be dropped without a word.
func (c Credentials) check() error {
	for _, key := range []string{"insecure", "insecureIgnoreHostKey"} {
		if c[key] == "true" {
			return faultf("its Secret sets %s, and kedge always checks a server; give sshKnownHosts or tlsCACertData instead", key)
		}
	}
	for _, key := range []string{"githubAppPrivateKey", "gcpServiceAccountKey", "useAzureWorkloadIdentity", "enableLfs", "proxy"} {
		if c[key] != "" && c[key] != "false" {
			return faultf("kedge does not support %s in a repository Secret; remove it", key)
		}
	}
	return nil
}

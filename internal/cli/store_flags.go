package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/kedge/kedge/executors/aws"
	"github.com/kedge/kedge/services"
)

// addStoreFlags adds those that say where the store is, and what opens it.
func addStoreFlags(cmd *cobra.Command, config *services.Config, keyFile *string) {
	flags := cmd.Flags()
	flags.StringVar(&config.NATS, "nats", "", "`URL` of a NATS server with JetStream (default an embedded one)")
	flags.StringVar(&config.NATSCredentials, "nats-creds", "", "credentials `file` for --nats")
	flags.StringVar(keyFile, "key-file", "", "`file` with the store's encryption key (default $KEDGE_KEY, else <data-dir>/key)")
}

func setStore(cmd *cobra.Command, config *services.Config, keyFile string) (err error) {
	config.DataDir, config.Key, config.UnwrapKey = dataDir(cmd), []byte(os.Getenv("KEDGE_KEY")), aws.UnwrapKey
	if keyFile == "" {
		return nil
	}
	if config.Key, err = os.ReadFile(keyFile); err != nil { //nolint:gosec // the operator names it
		return fmt.Errorf("--key-file: %w", err)
	}
	if len(config.Key) == 0 {
		return fmt.Errorf("--key-file: %s is empty", keyFile)
	}
	return nil
}

// Package awshost is what kedge does in AWS for itself, as the identity of its own process: it keeps
// backups in S3, and has KMS wrap the store's key.
package awshost

import (
	"context"
	"fmt"
	"regexp"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/smithy-go/logging"
)

// RegionName matches a region. One becomes part of a host name, so nothing else may pass for it.
var RegionName = regexp.MustCompile(`^[a-z]+(-[a-z]+)+-[0-9]+$`)

// LoadConfig reads the AWS settings of the process's environment.
func LoadConfig(ctx context.Context, options ...func(*config.LoadOptions) error) (aws.Config, error) {
	loaded, err := config.LoadDefaultConfig(ctx, append(options, config.WithLogger(logging.Nop{}))...)
	if err != nil {
		return loaded, fmt.Errorf("reading the AWS settings of kedge's environment: %w", err)
	}
	return loaded, nil
}

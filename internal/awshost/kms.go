package awshost

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/kms"
)

const (
	// wrappedPrefix and wrappedFormat start a wrapped key's text. The KMS key's ARN and the ciphertext follow.
	wrappedPrefix, wrappedFormat = "kedge-aws-kms-", "1"
	kmsTimeout                   = 30 * time.Second
)

var keyContext = map[string]string{"kedge": "store key"}

// WrapKey returns the text of a key file that gives the secret only to those whom a KMS key lets
// decrypt. Like UnwrapKey it uses the process's own identity, since ProviderConfigs are in the store.
func WrapKey(ctx context.Context, kmsKey string, secret []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, kmsTimeout)
	defer cancel()
	service, err := kmsFor(ctx, kmsKey)
	if err != nil {
		return nil, err
	}
	out, err := service.Encrypt(ctx, &kms.EncryptInput{KeyId: &kmsKey, Plaintext: secret, EncryptionContext: keyContext})
	if err != nil {
		return nil, fmt.Errorf("wrap the key with %s, which needs kms:Encrypt: %w", kmsKey, err)
	}
	return fmt.Appendln(nil, wrappedPrefix+wrappedFormat, aws.ToString(out.KeyId), base64.StdEncoding.EncodeToString(out.CiphertextBlob)), nil
}

// IsWrapped reports whether a key's text is from WrapKey, even if it has gained a byte order mark or
// become UTF-16. Taken for a plain key, it would open the store with no help from KMS.
func IsWrapped(text []byte) bool {
	return strings.Contains(strings.ReplaceAll(string(text), "\x00", ""), wrappedPrefix)
}

// UnwrapKey undoes WrapKey. It returns any other text as it is.
func UnwrapKey(ctx context.Context, text []byte) ([]byte, error) {
	if !IsWrapped(text) {
		return text, nil
	}
	words := strings.Fields(string(text))
	if len(words) != 3 || words[0] != wrappedPrefix+wrappedFormat {
		return nil, errors.New("the wrapped key is damaged, or is from a newer kedge; it must be one line of UTF-8 with no byte order mark, as `kedge key generate --kms` prints it")
	}
	blob, err := base64.StdEncoding.DecodeString(words[2])
	if err != nil {
		return nil, fmt.Errorf("the wrapped key is damaged: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, kmsTimeout)
	defer cancel()
	service, err := kmsFor(ctx, words[1])
	if err != nil {
		return nil, err
	}
	out, err := service.Decrypt(ctx, &kms.DecryptInput{KeyId: &words[1], CiphertextBlob: blob, EncryptionContext: keyContext})
	if err != nil {
		return nil, fmt.Errorf("unwrap the key with %s, which needs kms:Decrypt for the server's own identity: %w", words[1], err)
	}
	return out.Plaintext, nil
}

func kmsFor(ctx context.Context, kmsKey string) (*kms.Client, error) {
	config, err := LoadConfig(ctx)
	if err != nil {
		return nil, err
	}
	named, _ := arn.Parse(kmsKey) // an id or an alias is in the default region
	if config.Region = cmp.Or(named.Region, config.Region); !RegionName.MatchString(config.Region) {
		return nil, fmt.Errorf("the KMS key %.200q names no region; give its ARN, or set AWS_REGION", kmsKey)
	}
	return kms.NewFromConfig(config), nil
}

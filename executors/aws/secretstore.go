package aws

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager/types"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/awshost"
)

// secretStore is Secrets Manager in one region.
type secretStore struct {
	*client
	kmsKey string
}

var storeCalls = []string{
	"secretsmanager:CreateSecret", "secretsmanager:DeleteSecret", "secretsmanager:DescribeSecret", "secretsmanager:GetSecretValue",
	"secretsmanager:PutSecretValue", "secretsmanager:RestoreSecret", "secretsmanager:TagResource",
}

func (c *connection) openSecretStore(place executors.SecretPlace) (executors.SecretStore, error) {
	if !awshost.RegionName.MatchString(place.Region) {
		return nil, invalidf("spec.awsSecretsManager.region %.80q is not a region", place.Region)
	}
	return secretStore{c.client(place.Region), place.KMSKeyID}, nil
}

func (secretStore) Address(secret executors.RemoteSecret) string {
	return secret.Scope + "/" + secret.Name
}

func (s secretStore) Read(ctx context.Context, secret executors.RemoteSecret) (*executors.FoundSecret, error) {
	described, err := describeSecret(ctx, s.client, s.Address(secret))
	if described == nil {
		return nil, err
	}
	tags := map[string]string{}
	for _, tag := range described.Tags {
		tags[value(tag.Key)] = value(tag.Value)
	}
	found := &executors.FoundSecret{Owner: tags[executors.SecretOwnerTag], Labelled: secret.TaggedIn(tags), Deleted: described.DeletedDate != nil, Detail: described.ARN}
	if found.Owner != secret.Owner || found.Deleted {
		return found, nil
	}
	current, err := s.secrets.GetSecretValue(ctx, &secretsmanager.GetSecretValueInput{SecretId: described.ARN})
	if err != nil {
		return found, unless(err, secretNotFound)
	}
	found.Data = executors.SecretData([]byte(value(current.SecretString)))
	return found, nil
}

func (s secretStore) Write(ctx context.Context, secret executors.RemoteSecret, found *executors.FoundSecret) error {
	text, err := secret.JSON()
	if err != nil {
		return err
	}
	wanted := secret.Tags()
	tags := each(slices.Sorted(maps.Keys(wanted)), func(key string) types.Tag { return types.Tag{Key: &key, Value: new(wanted[key])} })
	if found == nil {
		return errorOf(s.secrets.CreateSecret(ctx, &secretsmanager.CreateSecretInput{Name: new(s.Address(secret)), SecretString: &text, Tags: tags, KmsKeyId: optional(s.kmsKey)}))
	}
	arn := found.Detail.(*string)
	if found.Deleted {
		// Its values could not be read, and a write now would drop those that kedge does not know.
		restored := &executors.Error{Class: executors.Busy, Message: "the deleted secret is restored, and has yet to be read"}
		return cmp.Or[error](errorOf(s.secrets.RestoreSecret(ctx, &secretsmanager.RestoreSecretInput{SecretId: arn})), restored)
	}
	if !found.Holds(secret) {
		err = errorOf(s.secrets.PutSecretValue(ctx, &secretsmanager.PutSecretValueInput{SecretId: arn, SecretString: &text}))
	}
	if err == nil && !found.Labelled {
		err = errorOf(s.secrets.TagResource(ctx, &secretsmanager.TagResourceInput{SecretId: arn, Tags: tags}))
	}
	return err
}

// Delete leaves AWS's time for recovery, within which a Write brings the secret back.
func (s secretStore) Delete(ctx context.Context, _ executors.RemoteSecret, found executors.FoundSecret) error {
	return unless(errorOf(s.secrets.DeleteSecret(ctx, &secretsmanager.DeleteSecretInput{SecretId: found.Detail.(*string)})), secretNotFound)
}

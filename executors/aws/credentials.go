package aws

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	sdkconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	ststypes "github.com/aws/aws-sdk-go-v2/service/sts/types"
	"gopkg.in/ini.v1"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/schemas"
)

const (
	sourceSecret      = "Secret"
	sourceIRSA        = "IRSA"
	sourceWebIdentity = "WebIdentity"

	roleSessionName = "kedge"
	// An hour is the most that AWS gives a role assumed from another role.
	roleSessionLength = time.Hour
	renewAhead        = 5 * time.Minute
)

type credentialsSpec struct {
	Source      string                `json:"source" kedge:"required" enum:"Secret,IRSA,WebIdentity,PodIdentity,InjectedIdentity,Environment,None,Upbound"`
	SecretRef   *schemas.SecretKeyRef `json:"secretRef"`
	WebIdentity *webIdentity          `json:"webIdentity"`

	// These are described only so that they are refused by name.
	Env *struct {
		Name string `json:"name"`
	} `json:"env"`
	FS      *filePath `json:"fs"`
	Upbound *struct {
		WebIdentity *webIdentity `json:"webIdentity"`
	} `json:"upbound"`
}

type webIdentity struct {
	RoleARN         string `json:"roleARN"`
	RoleSessionName string `json:"roleSessionName"`
	TokenConfig     struct {
		Source    string                `json:"source" enum:"Secret,Filesystem"`
		SecretRef *schemas.SecretKeyRef `json:"secretRef"`
		FS        filePath              `json:"fs"`
	} `json:"tokenConfig"`
}

type filePath struct {
	Path string `json:"path"`
}

type assumeRole struct {
	RoleARN           string     `json:"roleARN" kedge:"required"`
	ExternalID        *string    `json:"externalID"`
	Tags              []keyValue `json:"tags"`
	TransitiveTagKeys []string   `json:"transitiveTagKeys"`
}

func (c credentialsSpec) check() error {
	switch {
	case c.Env != nil:
		return invalidf("spec.credentials.env is not supported: use a Secret, or source Environment with the usual AWS_ variables")
	case c.FS != nil:
		return invalidf("spec.credentials.fs is not supported: use a Secret")
	case c.Upbound != nil:
		return invalidf("spec.credentials.upbound is not supported")
	case (c.Source == sourceSecret) != (c.SecretRef != nil):
		return invalidf("spec.credentials.secretRef goes with source Secret, and with no other")
	case (c.Source == sourceWebIdentity) != (c.WebIdentity != nil):
		return invalidf("spec.credentials.webIdentity goes with source WebIdentity, and with no other")
	}
	return nil
}

// profile is the default profile of a credentials file.
type profile struct {
	keys   sdk.Credentials
	region string
}

// parseProfile never quotes the file, and drops the parser's errors because they do.
func parseProfile(content []byte) (profile, error) {
	const subject = "the value that spec.credentials.secretRef names"
	file, err := ini.LoadSources(ini.LoadOptions{Insensitive: true, IgnoreInlineComment: true}, content)
	if err != nil {
		return profile{}, invalidf("%s is not an AWS credentials file in INI format", subject)
	}
	section := file.Section("default")
	for _, key := range []string{"role_arn", "credential_process", "credential_source", "web_identity_token_file", "endpoint_url"} {
		if section.HasKey(key) {
			return profile{}, invalidf("%s sets %s, which is not supported there: use the ProviderConfig's own fields", subject, key)
		}
	}
	keys := sdk.Credentials{
		AccessKeyID:     section.Key("aws_access_key_id").Value(),
		SecretAccessKey: section.Key("aws_secret_access_key").Value(),
		SessionToken:    section.Key("aws_session_token").Value(),
	}
	if !keys.HasKeys() {
		return profile{}, invalidf("%s needs aws_access_key_id and aws_secret_access_key under [default]", subject)
	}
	return profile{keys: keys, region: section.Key("region").Value()}, nil
}

// identify returns the credentials at the end of the role chain.
func (c *connection) identify(ctx context.Context, stored profile) (sdk.CredentialsProvider, error) {
	provider, err := c.firstIdentity(ctx, stored)
	if err != nil {
		return nil, err
	}
	for _, role := range c.spec.AssumeRoleChain {
		provider = cached(stscreds.NewAssumeRoleProvider(c.sts(provider), role.RoleARN, func(o *stscreds.AssumeRoleOptions) {
			o.RoleSessionName, o.Duration = roleSessionName, roleSessionLength
			o.ExternalID, o.TransitiveTagKeys = role.ExternalID, role.TransitiveTagKeys
			o.Tags = each(role.Tags, func(t keyValue) ststypes.Tag { return ststypes.Tag{Key: &t.Key, Value: &t.Value} })
		}))
	}
	return provider, nil
}

func (c *connection) firstIdentity(ctx context.Context, stored profile) (sdk.CredentialsProvider, error) {
	switch source := c.spec.Credentials.Source; source {
	case sourceSecret:
		return credentials.StaticCredentialsProvider{Value: stored.keys}, nil
	case sourceIRSA:
		role, tokenFile := os.Getenv("AWS_ROLE_ARN"), os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE")
		if role == "" || tokenFile == "" {
			return nil, refusedf("spec.credentials.source is IRSA, but kedge's environment has no web identity: " +
				"AWS_ROLE_ARN and AWS_WEB_IDENTITY_TOKEN_FILE must both be set")
		}
		return c.assumeWithToken(role, os.Getenv("AWS_ROLE_SESSION_NAME"), stscreds.IdentityTokenFile(tokenFile)), nil
	case sourceWebIdentity:
		return c.webIdentity(ctx, c.spec.Credentials.WebIdentity)
	case "None", "InjectedIdentity", "PodIdentity", "Environment":
		return c.defaultChain(ctx)
	default:
		return nil, invalidf("spec.credentials.source %q is not supported", source)
	}
}

func (c *connection) webIdentity(ctx context.Context, web *webIdentity) (sdk.CredentialsProvider, error) {
	if web.RoleARN == "" {
		return nil, invalidf("spec.credentials.webIdentity.roleARN is required")
	}
	if web.TokenConfig.Source == sourceSecret {
		if web.TokenConfig.SecretRef == nil {
			return nil, invalidf("spec.credentials.webIdentity.tokenConfig.secretRef is required")
		}
		token, err := c.config.Secret(ctx, *web.TokenConfig.SecretRef)
		if err != nil {
			return nil, err
		}
		c.identity += string(token)
		return c.assumeWithToken(web.RoleARN, web.RoleSessionName, storedToken(token)), nil
	}
	tokenFile := cmp.Or(web.TokenConfig.FS.Path, os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE"))
	if tokenFile == "" {
		return nil, refusedf("there is no web identity token: set spec.credentials.webIdentity.tokenConfig or AWS_WEB_IDENTITY_TOKEN_FILE")
	}
	return c.assumeWithToken(web.RoleARN, web.RoleSessionName, stscreds.IdentityTokenFile(tokenFile)), nil
}

type storedToken []byte

func (t storedToken) GetIdentityToken() ([]byte, error) { return bytes.TrimSpace(t), nil }

func (c *connection) assumeWithToken(role, session string, token stscreds.IdentityTokenRetriever) sdk.CredentialsProvider {
	return cached(stscreds.NewWebIdentityRoleProvider(c.sts(nil), role, token, func(o *stscreds.WebIdentityRoleOptions) {
		o.RoleSessionName = cmp.Or(session, roleSessionName)
	}))
}

// defaultChain is the SDK's own search. The STS clients that it would make are swapped for ours,
// since they would miss both the transport and the endpoint.
func (c *connection) defaultChain(ctx context.Context) (sdk.CredentialsProvider, error) {
	options := []func(*sdkconfig.LoadOptions) error{
		sdkconfig.WithRegion(c.signingRegion()),
		sdkconfig.WithWebIdentityRoleCredentialOptions(func(o *stscreds.WebIdentityRoleOptions) { o.Client = c.sts(nil) }),
		sdkconfig.WithAssumeRoleCredentialOptions(func(o *stscreds.AssumeRoleOptions) {
			if theirs, ok := o.Client.(*sts.Client); ok {
				o.Client = c.sts(theirs.Options().Credentials)
			}
		}),
	}
	if c.spec.SkipMetadataAPICheck {
		options = append(options, sdkconfig.WithEC2IMDSClientEnableState(imds.ClientDisabled))
	}
	loaded, err := loadSDKConfig(ctx, options...)
	return loaded.Credentials, err
}

// ownIdentity marks a failure to get or renew the credentials, which would fail any other call too.
type ownIdentity struct{ sdk.CredentialsProvider }

func (o ownIdentity) Retrieve(ctx context.Context) (sdk.Credentials, error) {
	keys, err := o.CredentialsProvider.Retrieve(ctx)
	if err == nil {
		return keys, nil
	}
	failure := *executors.AsError(classifyUnsent(err))
	if failure.BadCredentials = isRefusal(&failure); failure.Class == executors.Invalid {
		failure.Class = executors.Refused // the fault is not in the resource's spec
	}
	return keys, &failure
}

func cached(provider sdk.CredentialsProvider) sdk.CredentialsProvider {
	return sdk.NewCredentialsCache(provider, func(o *sdk.CredentialsCacheOptions) { o.ExpiryWindow = renewAhead })
}

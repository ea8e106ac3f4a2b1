package aws

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/schemas"
)

const (
	testAccount = "111122223333"
	secretSpec  = `"credentials": {"source": "Secret", "secretRef": {"namespace": "platform", "name": "aws", "key": "ini"}}`
	secretFile  = "[default]\naws_access_key_id = STORED\naws_secret_access_key = hunter2\n"
)

// reply is what the stub answers to a request.
type reply struct {
	status int
	body   string
}

func queryError(status int, code, message string) reply {
	return reply{status, fmt.Sprintf("<ErrorResponse><Error><Code>%s</Code><Message>%s</Message></Error></ErrorResponse>", code, message)}
}

func queryResult(action, content string) reply {
	return reply{http.StatusOK, fmt.Sprintf("<%[1]sResponse><%[1]sResult>%[2]s</%[1]sResult></%[1]sResponse>", action, content)}
}

// stub is a loopback endpoint that answers STS itself, and all else as the test says.
type stub struct {
	config executors.Config
	answer func(r *http.Request, form url.Values) reply

	mu       sync.Mutex
	received []*http.Request
	carried  []executors.Request
}

// newStub also cuts the SDK off from the machine's own settings and credentials.
func newStub(t *testing.T, spec string) *stub {
	t.Helper()
	s := &stub{}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	missing := filepath.Join(t.TempDir(), "missing")
	for name, setting := range map[string]string{
		"AWS_ENDPOINT_URL": server.URL, "AWS_EC2_METADATA_DISABLED": "true", "AWS_CONFIG_FILE": missing,
		"AWS_SHARED_CREDENTIALS_FILE": missing, "AWS_ACCESS_KEY_ID": "AMBIENT", "AWS_SECRET_ACCESS_KEY": "dummy",
	} {
		t.Setenv(name, setting)
	}
	s.config = executors.Config{
		Spec: []byte("{" + spec + "}"), Agent: "kedge-test", Secret: secretHolding(secretFile),
		Transport: func(ctx context.Context, request executors.Request, send func(context.Context) (string, error)) error {
			s.mu.Lock()
			s.carried = append(s.carried, request)
			s.mu.Unlock()
			return errorOf(send(ctx))
		},
	}
	return s
}

func secretHolding(content string) func(context.Context, schemas.SecretKeyRef) ([]byte, error) {
	return func(context.Context, schemas.SecretKeyRef) ([]byte, error) { return []byte(content), nil }
}

func (s *stub) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	_ = r.ParseForm()
	s.mu.Lock()
	s.received = append(s.received, r)
	s.mu.Unlock()
	var answer reply
	switch action := r.Form.Get("Action"); action {
	case "GetCallerIdentity":
		answer = queryResult(action, "<Account>"+testAccount+"</Account><Arn>arn:aws:iam::"+testAccount+":user/kedge</Arn>")
	case "AssumeRole", "AssumeRoleWithWebIdentity":
		answer = queryResult(action, "<Credentials><AccessKeyId>"+filepath.Base(r.Form.Get("RoleArn"))+"</AccessKeyId>"+
			"<SecretAccessKey>s</SecretAccessKey><SessionToken>t</SessionToken><Expiration>2999-01-01T00:00:00Z</Expiration></Credentials>")
	default:
		answer = s.answer(r, r.Form)
	}
	w.WriteHeader(answer.status)
	_, _ = io.WriteString(w, answer.body)
}

func (s *stub) client(t *testing.T) *client {
	t.Helper()
	session, err := connect(t.Context(), s.config)
	if err != nil {
		t.Fatal(err)
	}
	return session.Client("eu-west-1").(*client)
}

// calls returns each request as its action, or else its method, and the key that signed it.
func (s *stub) calls() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return each(s.received, func(r *http.Request) string {
		_, credential, _ := strings.Cut(r.Header.Get("Authorization"), "Credential=")
		key, _, _ := strings.Cut(credential, "/")
		return first(without([]string{r.Form.Get("Action"), r.Method}, []string{""})) + " " + key
	})
}

func TestConnectSignsAsTheSourceSays(t *testing.T) {
	tokenFile := filepath.Join(t.TempDir(), "token")
	if err := os.WriteFile(tokenFile, []byte("token"), 0o600); err != nil {
		t.Fatal(err)
	}
	pod := map[string]string{"AWS_ROLE_ARN": "arn:aws:iam::1:role/POD", "AWS_WEB_IDENTITY_TOKEN_FILE": tokenFile, "AWS_ACCESS_KEY_ID": ""}
	for name, c := range map[string]struct {
		spec string
		env  map[string]string
		want []string
	}{
		"a Secret, not the environment": {spec: secretSpec, want: []string{"GetCallerIdentity STORED"}},
		"the default chain":             {spec: `"credentials": {"source": "None"}`, want: []string{"GetCallerIdentity AMBIENT"}},
		"IRSA":                          {`"credentials": {"source": "IRSA"}`, pod, []string{"AssumeRoleWithWebIdentity ", "GetCallerIdentity POD"}},
		"the default chain in a pod":    {`"credentials": {"source": "None"}`, pod, []string{"AssumeRoleWithWebIdentity ", "GetCallerIdentity POD"}},
		"a stored token": {
			spec: `"credentials": {"source": "WebIdentity", "webIdentity": {"roleARN": "arn:aws:iam::1:role/WEB",
				"tokenConfig": {"source": "Secret", "secretRef": {"name": "a", "key": "b"}}}}`,
			want: []string{"AssumeRoleWithWebIdentity ", "GetCallerIdentity WEB"},
		},
		"a chain of roles": {
			spec: secretSpec + `, "assumeRoleChain": [{"roleARN": "arn:aws:iam::1:role/ONE"}, {"roleARN": "arn:aws:iam::1:role/TWO"}]`,
			want: []string{"AssumeRole STORED", "AssumeRole ONE", "GetCallerIdentity TWO"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStub(t, c.spec)
			for name, setting := range c.env {
				t.Setenv(name, setting)
			}
			if account := s.client(t).account; account != testAccount {
				t.Errorf("account = %q", account)
			}
			if diff := cmp.Diff(c.want, s.calls()); diff != "" {
				t.Error(diff)
			}
			if len(s.carried) != len(c.want) || slices.ContainsFunc(s.carried, func(r executors.Request) bool { return r.Mutates }) {
				t.Errorf("the transport carried %v", s.carried)
			}
			if agent := s.received[0].UserAgent(); !strings.Contains(agent, "app/kedge-test") {
				t.Errorf("user agent = %q", agent)
			}
		})
	}
}

func TestConnectRefusesBeforeAnyCall(t *testing.T) {
	for name, c := range map[string]struct{ spec, namespace, secret, want string }{
		"a Secret that is not INI":   {spec: secretSpec, secret: "[hunter2", want: "not an AWS credentials file"},
		"a Secret with no keys":      {spec: secretSpec, secret: "[other]\naws_secret_access_key = hunter2", want: "under [default]"},
		"a Secret that runs things":  {spec: secretSpec, secret: secretFile + "credential_process = hunter2", want: "credential_process"},
		"a Secret with a bad region": {spec: secretSpec, secret: secretFile + "region = hunter2", want: "default region"},
		"no secretRef":               {spec: `"credentials": {"source": "Secret"}`, want: "spec.credentials.secretRef"},
		"IRSA outside a pod":         {spec: `"credentials": {"source": "IRSA"}`, want: "no web identity"},
		"Upbound's own source":       {spec: `"credentials": {"source": "Upbound"}`, want: "spec.credentials.source"},
		"a signing name":             {spec: secretSpec + `, "endpoint": {"signingName": "x", "url": {"type": "Auto"}}`, want: "spec.endpoint.signingName"},
		"an unknown field":           {spec: secretSpec + `, "assumeRoleARN": "x"`, want: "assumeRoleARN"},
		"a team with our identity":   {spec: `"credentials": {"source": "None"}`, namespace: "team", want: "must be Secret"},
		"a team with an endpoint":    {spec: secretSpec + `, "endpoint": {"url": {"type": "Auto"}}`, namespace: "team", want: "spec.endpoint"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStub(t, c.spec)
			s.config.Namespace, s.config.Secret = c.namespace, secretHolding(c.secret)
			_, err := connect(t.Context(), s.config)
			if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("error = %v, want one with %q and no secret", err, c.want)
			}
			if calls := s.calls(); calls != nil {
				t.Errorf("it called %v", calls)
			}
		})
	}
}

func TestNamespacedConfigReadsOnlyItsOwnSecrets(t *testing.T) {
	s := newStub(t, secretSpec)
	missing := errors.New("no such Secret")
	s.config.Namespace = "team"
	s.config.Secret = func(_ context.Context, ref schemas.SecretKeyRef) ([]byte, error) {
		if ref.Namespace != "team" {
			t.Errorf("it read a Secret in %q", ref.Namespace)
		}
		return nil, missing
	}
	if _, err := connect(t.Context(), s.config); !errors.Is(err, missing) {
		t.Errorf("error = %v", err)
	}
}

func TestDefaultRegion(t *testing.T) {
	for _, c := range []struct{ spec, profile, env, want string }{
		{"eu-west-1", "eu-west-2", "eu-west-3", "eu-west-1"},
		{"", "eu-west-2", "eu-west-3", "eu-west-2"},
		{"", "", "eu-west-3", "eu-west-3"},
		{},
	} {
		s := newStub(t, secretSpec+`, "region": "`+c.spec+`"`)
		t.Setenv("AWS_REGION", c.env)
		s.config.Secret = secretHolding(secretFile + "region = " + c.profile)
		if got := s.client(t).defaultRegion; got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestEndpointOverride(t *testing.T) {
	static := &endpointSpec{URL: endpointURL{Type: "Static", Static: "http://127.0.0.1:1"}, Services: []string{"S3"}}
	dynamic := &endpointSpec{URL: endpointURL{Type: "Dynamic"}}
	dynamic.URL.Dynamic.Host, dynamic.URL.Dynamic.Protocol = "cloud.test", "https"
	for _, c := range []struct {
		spec          *endpointSpec
		service, want string
	}{
		{static, "s3", "http://127.0.0.1:1"},
		{static, "ec2", ""},
		{dynamic, "ec2", "https://ec2.eu-west-1.cloud.test"},
		{dynamic, "iam", "https://iam.cloud.test"},
	} {
		var base *string
		if c.spec.override(&base, c.service, "eu-west-1"); value(base) != c.want {
			t.Errorf("%s goes to %q, want %q", c.service, value(base), c.want)
		}
	}
}

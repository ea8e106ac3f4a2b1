package mask

import "testing"

func TestPasswordsInsideTextsAreHidden(t *testing.T) {
	for text, want := range map[string]string{
		"postgres://app:p@ss/w0rd@db:5432/orders":     "postgres://app:[hidden]@db:5432/orders",
		"rediss://:s3cret@cache":                      "rediss://:[hidden]@cache",
		"host=db password='two words' sslmode=verify": "host=db password=[hidden] sslmode=verify",
		"Server=db;Pwd=s3cret;AccountKey=abc==;Tls=1": "Server=db;Pwd=[hidden];AccountKey=[hidden];Tls=1",
		"https://example.com/hook?token=s3cret&v=2":   "https://example.com/hook?token=[hidden]&v=2",
		"https://example.com:8443/path":               "https://example.com:8443/path",
		"ssh://git@example.com/repo":                  "ssh://git@example.com/repo",
		"arn:aws:iam::1:user/ann@example.com":         "arn:aws:iam::1:user/ann@example.com",
	} {
		if got := Value("tags.note", text); got != want {
			t.Errorf("Value(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestAnEmbeddedSecretsDataIsHidden(t *testing.T) {
	for kind, hidden := range map[string]bool{"Secret": true, "ConfigMap": false} {
		shown := Value("manifest", map[string]any{"kind": kind, "data": map[string]any{"dsn": "private"}}).(map[string]any)
		if _, isText := shown["data"].(string); isText != hidden {
			t.Errorf("a %s is shown as %v", kind, shown)
		}
	}
}

package cloud

import (
	"errors"
	"fmt"
	"testing"

	"github.com/kedge/kedge/executors"
)

func TestRedactor(t *testing.T) {
	const key = "MARKER/0123456789+abc"
	password := Redactor{}.With(`p"a <s>\&s`)
	for name, c := range map[string]struct {
		redactor   Redactor
		text, want string
	}{
		"as it is":           {password, `bad p"a <s>\&s, p"a <s>\&s`, "bad [redacted], [redacted]"},
		"in a query":         {password, "?p=p%22a+%3Cs%3E%5C%26s", "?p=[redacted]"},
		"in a signed query":  {password, "?p=p%22a%20%3Cs%3E%5C%26s", "?p=[redacted]"},
		"quoted":             {password, `bad "p\"a <s>\\&s"`, `bad "[redacted]"`},
		"in JSON":            {password, `{"p":"p\"a \u003cs\u003e\\\u0026s"}`, `{"p":"[redacted]"}`},
		"in XML":             {password, `<P>p&#34;a &lt;s&gt;\&amp;s</P>`, "<P>[redacted]</P>"},
		"one inside another": {Redactor{}.With("abc").With("abcdef"), "abcdef", "[redacted]"},
		"part of the mask":   {Redactor{}.With("hunter2", "act"), "hunter2", "[redacted]"},
		"an empty secret":    {Redactor{}.With(""), "fine", "fine"},
		"an INI file": {
			Redactor{}.WithCredentials("[default]\r\naws_secret_access_key=" + key + "\r\nregion = us-east-1"),
			"default aws_secret_access_key " + key + " us-east-1", "default aws_secret_access_key [redacted] us-east-1",
		},
		"a key in a JSON file":      {Redactor{}.WithCredentials(`{"private_key":"-----\n` + key + `\n-----"}`), "bad\n" + key + "\n", "bad\n[redacted]\n"},
		"a secret with a semicolon": {Redactor{}.WithCredentials("key=0123456789;0123456789"), "0123456789;0123456789", "[redacted]"},
		"a connection string":       {Redactor{}.WithCredentials("Key=" + key + ";Path=queue"), "bad " + key, "bad [redacted]"},
	} {
		if got := c.redactor.Error(errors.New(c.text)).Error(); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestARedactedErrorKeepsItsClassAndNothingHidden(t *testing.T) {
	original := &executors.Error{Class: executors.Invalid, Code: "Bad.hunter2", Message: "hunter2", Cause: errors.New("hunter2")}
	got := Redactor{}.With("hunter2").Error(fmt.Errorf("with hunter2: %w", original))
	if want := (executors.Error{Class: executors.Invalid, Code: "Bad.[redacted]", Message: "[redacted]"}); *got != want || original.Message != "hunter2" {
		t.Errorf("got %#v", got)
	}
}

package gotemplate

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"

	"github.com/kedge/kedge/internal/fieldpath"
)

var (
	located = regexp.MustCompile(`(?s)^template: ` + rootName + `:(\d+)(?::\d+)?: (?:executing "(?:[^"\\]|\\.)*" )?(.*)`)
	hooks   = regexp.MustCompile(` \| ` + hookMark + `\w+|` + hookMark + `\d+`)
	// quotesValue finds the errors of text/template that go on to print a value.
	quotesValue = regexp.MustCompile(`(?s)(range can't iterate over|non-comparable type)s? .*`)
	hostAccess  = regexp.MustCompile(`function "(env|expandenv|getHostByName)" not defined`)
)

// explain words an error of text/template for the person who wrote the template.
func (s source) explain(err error) (at fieldpath.Path, message string) {
	match := located.FindStringSubmatch(err.Error())
	if match == nil {
		return s.at(), err.Error()
	}
	message = hooks.ReplaceAllString(match[2], "")
	message = quotesValue.ReplaceAllString(message, "$1 (value not shown)")
	message = hostAccess.ReplaceAllString(message, "$1 is not available, since templates cannot reach the host; pass the value in an EnvironmentConfig")
	if limit, isLimit := errors.AsType[limitError](err); isLimit {
		message = limit.Error()
	}
	line, _ := strconv.Atoi(match[1])
	at, line = s.locate(line)
	return at, fmt.Sprintf("template line %d: %s", line, message)
}

package aws

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"maps"
	"net/http"
	"strconv"
	"strings"
)

// protocol is one of AWS's wire formats.
type protocol interface {
	// action names the operation, or describes the request if it matches none.
	action(r *request) string
	decode(r *request, input any) error
	encode(r *request, result any) (*reply, error)
	encodeError(r *request, failure *apiError) *reply
}

type reply struct {
	status int
	header http.Header
	body   []byte
}

func (a *reply) send(w http.ResponseWriter, r *request) {
	maps.Copy(w.Header(), a.header)
	w.Header().Set("X-Amzn-Requestid", r.id)
	w.Header().Set("X-Amz-Request-Id", r.id)
	w.Header().Set("Content-Length", strconv.Itoa(len(a.body)))
	w.WriteHeader(a.status)
	_, _ = w.Write(a.body) // The caller may be gone; the call has landed either way.
}

func xmlReply(status int, format string, args ...any) *reply {
	return &reply{status, http.Header{"Content-Type": {"text/xml"}}, fmt.Appendf(nil, xml.Header+format+"\n", args...)}
}

// xmlMembers encodes a struct's fields with no element around them.
func xmlMembers(result any) ([]byte, error) {
	if result == nil {
		return nil, nil
	}
	var out bytes.Buffer
	if err := xml.NewEncoder(&out).EncodeElement(result, xml.StartElement{Name: xml.Name{Local: "x"}}); err != nil {
		return nil, fmt.Errorf("encode %T: %w", result, err)
	}
	return out.Bytes()[len("<x>") : out.Len()-len("</x>")], nil
}

func xmlText(text string) string {
	var out strings.Builder
	_ = xml.EscapeText(&out, []byte(text)) // A Builder cannot fail.
	return out.String()
}

// xmlErrorResponse is the error document of the Query services and of Route53.
func xmlErrorResponse(r *request, failure *apiError) *reply {
	return xmlReply(failure.status,
		"<ErrorResponse><Error><Type>%s</Type><Code>%s</Code><Message>%s</Message></Error><RequestId>%s</RequestId></ErrorResponse>",
		failure.fault(), failure.code, xmlText(failure.message), r.id)
}

package aws

import (
	"cmp"
	"net/http"
	"net/url"
	"reflect"
	"strconv"
	"strings"
)

// queryProtocol takes a form and answers XML. RDS, IAM and STS speak it.
type queryProtocol struct{ namespace string }

func (queryProtocol) action(r *request) string { return r.params.Get("Action") }

func (queryProtocol) decode(r *request, input any) error { return decodeParams(r.params, input) }

func (p queryProtocol) encode(r *request, result any) (*reply, error) {
	members, err := xmlMembers(result)
	return xmlReply(http.StatusOK,
		`<%[1]sResponse xmlns=%[2]q><%[1]sResult>%[3]s</%[1]sResult><ResponseMetadata><RequestId>%[4]s</RequestId></ResponseMetadata></%[1]sResponse>`,
		r.action, p.namespace, members, r.id), err
}

func (queryProtocol) encodeError(r *request, failure *apiError) *reply {
	return xmlErrorResponse(r, failure)
}

// ec2Protocol is the Query protocol with EC2's own envelopes.
type ec2Protocol struct{ queryProtocol }

func (p ec2Protocol) encode(r *request, result any) (*reply, error) {
	members, err := xmlMembers(result)
	return xmlReply(http.StatusOK, `<%[1]sResponse xmlns=%[2]q><requestId>%[3]s</requestId>%[4]s</%[1]sResponse>`,
		r.action, p.namespace, r.id, members), err
}

func (ec2Protocol) encodeError(r *request, failure *apiError) *reply {
	return xmlReply(failure.status,
		"<Response><Errors><Error><Code>%s</Code><Message>%s</Message></Error></Errors><RequestID>%s</RequestID></Response>",
		failure.code, xmlText(failure.message), r.id)
}

// paramNode is one step of a dotted parameter name such as Filter.1.Value.2.
type paramNode struct {
	name, value string
	children    map[string]*paramNode
}

// decodeParams fills a struct from dotted parameters. A field's `query` tag gives its path where
// that is not its name, and "." stands for the value of the struct's own parameter. A pointer
// stays nil when its parameter is absent.
func decodeParams(params url.Values, input any) error {
	root := &paramNode{}
	for name := range params {
		node := root
		for step := range strings.SplitSeq(name, ".") {
			if node.children == nil {
				node.children = map[string]*paramNode{}
			}
			if node.children[step] == nil {
				node.children[step] = &paramNode{name: step}
			}
			node = node.children[step]
		}
		node.value = params.Get(name)
	}
	return root.fill(reflect.ValueOf(input).Elem())
}

func (n *paramNode) find(path string) *paramNode {
	for step := range strings.SplitSeq(path, ".") {
		if n != nil && step != "" {
			n = n.children[step]
		}
	}
	return n
}

func (n *paramNode) fill(target reflect.Value) error {
	switch target.Kind() {
	case reflect.Pointer:
		target.Set(reflect.New(target.Type().Elem()))
		return n.fill(target.Elem())
	case reflect.Struct:
		return n.fillStruct(target)
	case reflect.Slice:
		for i := 1; n.children[strconv.Itoa(i)] != nil; i++ {
			target.Set(reflect.Append(target, reflect.Zero(target.Type().Elem())))
			if err := n.children[strconv.Itoa(i)].fill(target.Index(i - 1)); err != nil {
				return err
			}
		}
	case reflect.Map:
		entries := map[string]string{}
		n.flatten("", entries)
		target.Set(reflect.ValueOf(entries))
	case reflect.Int:
		number, err := strconv.ParseInt(n.value, 10, 32)
		if err != nil {
			return badValue("Invalid value '%s' for %s: not an integer", n.value, n.name)
		}
		target.SetInt(number)
	case reflect.Bool:
		flag, err := strconv.ParseBool(n.value)
		if err != nil {
			return badValue("Invalid value '%s' for %s: not a boolean", n.value, n.name)
		}
		target.SetBool(flag)
	case reflect.String:
		target.SetString(n.value)
	}
	return nil
}

// flatten gathers the values below the node by their dotted paths, since a key may hold dots.
func (n *paramNode) flatten(prefix string, entries map[string]string) {
	for name, child := range n.children {
		if child.value != "" || child.children == nil {
			entries[prefix+name] = child.value
		}
		child.flatten(prefix+name+".", entries)
	}
}

func (n *paramNode) fillStruct(target reflect.Value) error {
	for _, field := range reflect.VisibleFields(target.Type()) {
		if field.Anonymous || !field.IsExported() {
			continue
		}
		if child := n.find(cmp.Or(field.Tag.Get("query"), field.Name)); child != nil {
			if err := child.fill(target.FieldByIndex(field.Index)); err != nil {
				return err
			}
		}
	}
	return nil
}

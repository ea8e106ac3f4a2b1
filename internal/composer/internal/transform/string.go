package transform

import (
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"hash/adler32"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/kedge/kedge/internal/composer/internal/pipeline"
	"github.com/kedge/kedge/internal/fieldpath"
)

type stringSpec struct {
	Type    string       `json:"type"`
	Format  *string      `json:"fmt"`
	Convert *string      `json:"convert"`
	Trim    *string      `json:"trim"`
	Regexp  *regexpSpec  `json:"regexp"`
	Join    *joinSpec    `json:"join"`
	Replace *replaceSpec `json:"replace"`
}

type regexpSpec struct {
	Match string `json:"match"`
	Group int    `json:"group"`
}

type joinSpec struct {
	Separator string `json:"separator"`
}

type replaceSpec struct {
	Search  string `json:"search"`
	Replace string `json:"replace"`
}

// maxStringBytes stops a chain of transforms that each multiply a string's length.
const maxStringBytes = 1 << 20

var errTooLong = fmt.Errorf("the result is longer than %d MiB", maxStringBytes>>20)

func checkLength(value any) error {
	if text, _ := value.(string); len(text) > maxStringBytes {
		return errTooLong
	}
	return nil
}

func (c *compiler) text(spec stringSpec, at fieldpath.Path) function {
	switch spec.Type {
	case "Convert":
		name, _ := pipeline.Need(spec.Convert, at.Child("convert"), spec.Type, c.found)
		return stringConversions[name]
	case "TrimPrefix":
		prefix, _ := pipeline.Need(spec.Trim, at.Child("trim"), spec.Type, c.found)
		return onText(func(text string) string { return strings.TrimPrefix(text, prefix) })
	case "TrimSuffix":
		suffix, _ := pipeline.Need(spec.Trim, at.Child("trim"), spec.Type, c.found)
		return onText(func(text string) string { return strings.TrimSuffix(text, suffix) })
	case "Regexp":
		search, _ := pipeline.Need(spec.Regexp, at.Child("regexp"), spec.Type, c.found)
		return c.extract(search, at.Child("regexp"))
	case "Join":
		join, _ := pipeline.Need(spec.Join, at.Child("join"), spec.Type, c.found)
		return c.join(join.Separator, at.Child("join", "separator"))
	case "Replace":
		replace, _ := pipeline.Need(spec.Replace, at.Child("replace"), spec.Type, c.found)
		return replace.apply
	default:
		format, ok := pipeline.Need(spec.Format, at.Child("fmt"), spec.Type, c.found)
		if ok {
			CheckFormat(format, 1, c.integer, at.Child("fmt"), c.found)
		}
		return func(input any) (any, error) { return fmt.Sprintf(format, input), nil }
	}
}

func onText(change func(string) string) function {
	return func(input any) (any, error) { return change(fmt.Sprint(input)), nil }
}

func (c *compiler) extract(spec regexpSpec, at fieldpath.Path) function {
	expression := c.regexp(spec.Match, at.Child("match"))
	if expression != nil && (spec.Group < 0 || spec.Group > expression.NumSubexp()) {
		c.found.Fail(at.Child("group"), "the expression has no group %d; use 0 to %d", spec.Group, expression.NumSubexp())
	}
	return func(input any) (any, error) {
		groups := expression.FindStringSubmatch(fmt.Sprint(input))
		if groups == nil {
			return nil, fmt.Errorf("the value does not match %q", spec.Match)
		}
		return groups[spec.Group], nil
	}
}

func (c *compiler) join(separator string, at fieldpath.Path) function {
	// The function removes just one byte of the last separator. Mending that could rename a live resource.
	var tail string
	if !c.legacy && len(separator) > 1 {
		tail = separator[:len(separator)-1]
		c.found.Warn(at, "leaves %q at the end of the result, as in Crossplane; add a TrimSuffix transform if that is not wanted", tail)
	}
	return func(input any) (any, error) {
		items, ok := input.([]any)
		switch {
		case !ok:
			return nil, wrongInput("Join", "a list", input)
		case len(items) == 0:
			return "", nil
		case len(items)*len(separator) > maxStringBytes:
			return nil, errTooLong
		}
		texts := make([]string, len(items))
		for i, item := range items {
			texts[i] = fmt.Sprint(item)
		}
		return strings.Join(texts, separator) + tail, nil
	}
}

func (s replaceSpec) apply(input any) (any, error) {
	text := fmt.Sprint(input)
	if strings.Count(text, s.Search)*len(s.Replace) > maxStringBytes {
		return nil, errTooLong
	}
	return strings.ReplaceAll(text, s.Search, s.Replace), nil
}

var stringConversions = map[string]function{
	"ToUpper":    onText(strings.ToUpper),
	"ToLower":    onText(strings.ToLower),
	"ToBase64":   onText(func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }),
	"FromBase64": fromBase64,
	"ToJson":     toJSON,
	"ToSha1":     hashing(inHex(sha1.New)),
	"ToSha256":   hashing(inHex(sha256.New)),
	"ToSha512":   hashing(inHex(sha512.New)),
	"ToAdler32":  hashing(func(data []byte) string { return strconv.FormatUint(uint64(adler32.Checksum(data)), 10) }),
}

func conversionNames() []string { return slices.Sorted(maps.Keys(stringConversions)) }

func fromBase64(input any) (any, error) {
	data, err := base64.StdEncoding.DecodeString(fmt.Sprint(input))
	if err != nil {
		return nil, errors.New("the value is not base64")
	}
	return string(data), nil
}

func toJSON(input any) (any, error) {
	data, err := json.Marshal(input)
	return string(data), err
}

func hashing(sum func([]byte) string) function {
	return func(input any) (any, error) {
		data, err := Bytes(input)
		return sum(data), err
	}
}

func inHex(newHash func() hash.Hash) func([]byte) string {
	return func(data []byte) string {
		digest := newHash()
		digest.Write(data)
		return hex.EncodeToString(digest.Sum(nil))
	}
}

// Bytes returns a string as it is, and any other value as JSON.
func Bytes(value any) ([]byte, error) {
	if text, ok := value.(string); ok {
		return []byte(text), nil
	}
	return json.Marshal(value)
}

package upbound

import (
	"strings"
	"unicode"
)

// FieldName spells a Terraform argument as Upbound does: kms_key_id is kmsKeyId. Acronyms get no
// special care, but past the first word a letter that follows a digit is a capital: enableK8SBetaApis.
func FieldName(snake string) string {
	first, rest, _ := strings.Cut(snake, "_")
	var name strings.Builder
	name.WriteString(strings.ToLower(first))
	capital := true
	for _, r := range rest {
		switch {
		case r == '_':
		case capital:
			name.WriteRune(unicode.ToUpper(r))
		default:
			name.WriteRune(r)
		}
		capital = r == '_' || unicode.IsDigit(r)
	}
	return name.String()
}

// snakeCase splits a kind's name where a word or an acronym starts: VPCEndpoint is vpc_endpoint.
func snakeCase(kind string) string {
	var snake strings.Builder
	for i, r := range kind {
		if i > 0 && unicode.IsUpper(r) && (!unicode.IsUpper(rune(kind[i-1])) || i+1 < len(kind) && unicode.IsLower(rune(kind[i+1]))) {
			snake.WriteByte('_')
		}
		snake.WriteRune(unicode.ToLower(r))
	}
	return snake.String()
}

// Package mask hides the values that look like passwords.
package mask

import "regexp"

// Hidden is shown in place of a text that looks secret.
const Hidden = "[hidden]"

// These spot a password that was written into a spec, where a reference to a Secret belongs.
var (
	secretName = regexp.MustCompile(`(?i)(passwords?|passwd|passphrase|secret|token|credentials?|(private|api|access|secret)[-_]?key|connection[-_]?string)$`)
	// A password may have an unescaped "@" or "/", so this takes all up to the last "@".
	passwordInURL     = regexp.MustCompile(`(://[^\s:/@"]*:)[^\s"]+@`)
	passwordInSetting = regexp.MustCompile(`(?i)((?:password|passwd|pwd|secret|token|(?:api|access|account)[-_]?key)=)(?:'[^']*'|"[^"]*"|[^\s;&"]+)`)
)

// Value returns a copy of a field's value for people to see, without the texts whose names say that
// they are secret, and without the passwords in URLs and connection strings.
func Value(field string, value any) any {
	switch value := value.(type) {
	case string:
		if value != "" && secretName.MatchString(field) {
			return Hidden
		}
		return passwordInSetting.ReplaceAllString(passwordInURL.ReplaceAllString(value, "${1}"+Hidden+"@"), "${1}"+Hidden)
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = Value(field, item)
		}
		return items
	case map[string]any:
		members := make(map[string]any, len(value))
		for name, member := range value {
			members[name] = Value(name, member)
		}
		// An environment variable or a parameter has its name beside its value.
		if name, named := value["name"].(string); named && value["value"] != nil {
			members["value"] = Value(name, value["value"])
		}
		if value["kind"] == "Secret" {
			for _, section := range []string{"data", "stringData"} {
				if value[section] != nil {
					members[section] = Hidden
				}
			}
		}
		return members
	}
	return value
}

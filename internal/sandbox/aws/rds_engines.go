package aws

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

type dbEngine struct {
	port    int
	license string
	// majorParts is how many numbers of a version make its major version.
	majorParts int
	// versions holds the full version that each major version stands for. The first is the default.
	versions []string
	logTypes []string
}

var (
	mysqlLogs = []string{"audit", "error", "general", "slowquery", "iam-db-auth-error"}
	dbEngines = map[string]dbEngine{
		"postgres": {5432, "postgresql-license", 1,
			[]string{"17.6", "18.1", "16.10", "15.14", "14.19", "13.22", "12.22", "11.22"}, []string{"postgresql", "upgrade", "iam-db-auth-error"}},
		"mysql":   {3306, "general-public-license", 2, []string{"8.0.43", "8.4.6", "5.7.44"}, mysqlLogs},
		"mariadb": {3306, "general-public-license", 2, []string{"11.4.8", "11.8.3", "10.11.14", "10.6.23", "10.5.29"}, mysqlLogs},
	}

	engineVersion = regexp.MustCompile(`^\d+(\.\d+){0,2}$`)
	instanceClass = regexp.MustCompile(`^db\.(t(2|3|4g)\.(micro|small|medium|large|2?xlarge)|([mr][4-8]|x2)[a-z]{0,4}\.(large|(2|4|8|12|16|24|32|48)?xlarge))$`)
)

func (e dbEngine) major(version string) string {
	parts := strings.Split(version, ".")
	return strings.Join(parts[:min(e.majorParts, len(parts))], ".")
}

// fullVersion completes a major version. Any minor version of a known major is taken as given.
func (e dbEngine) fullVersion(asked string) (string, bool) {
	for _, version := range e.versions {
		if asked == "" || asked == e.major(version) {
			return version, true
		}
		if e.major(asked) == e.major(version) && engineVersion.MatchString(asked) {
			return asked, true
		}
	}
	return "", false
}

func compareVersions(a, b string) int {
	return slices.CompareFunc(strings.Split(a, "."), strings.Split(b, "."), func(x, y string) int {
		// Both versions have matched engineVersion.
		m, _ := strconv.Atoi(x)
		n, _ := strconv.Atoi(y)
		return m - n
	})
}

func parameterFamily(engine, version string) string { return engine + dbEngines[engine].major(version) }

func isParameterFamily(family string) bool {
	for name, engine := range dbEngines {
		if slices.ContainsFunc(engine.versions, func(version string) bool { return parameterFamily(name, version) == family }) {
			return true
		}
	}
	return false
}

package aws

import (
	"net/http"
	"regexp"
	"time"
)

var stsService = &service{
	name: "sts", version: "2011-06-15",
	protocol:  queryProtocol{"https://sts.amazonaws.com/doc/2011-06-15/"},
	throttled: &apiError{http.StatusBadRequest, "Throttling", "Rate exceeded"},
	operations: map[string]operation{
		"GetCallerIdentity":         reads(getCallerIdentity),
		"AssumeRole":                reads(assumeRole),
		"AssumeRoleWithWebIdentity": reads(assumeRoleWithWebIdentity),
	},
}

func getCallerIdentity(r *request, _ *struct{}) (any, error) {
	return struct{ Arn, UserId, Account string }{r.caller.ARN, r.caller.PrincipalID, r.caller.AccountID}, nil
}

type assumeRoleInput struct {
	RoleArn, RoleSessionName string
	WebIdentityToken         secret
	DurationSeconds          *int
}

var sessionName = regexp.MustCompile(`^[\w+=,.@-]{2,64}$`)

func assumeRole(r *request, in *assumeRoleInput) (any, error) {
	seconds := valueOr(in.DurationSeconds, 3600)
	switch {
	case !roleARN.MatchString(in.RoleArn):
		return nil, refuse("ValidationError", "%s is not the ARN of a role", in.RoleArn)
	case !sessionName.MatchString(in.RoleSessionName):
		return nil, refuse("ValidationError", "Value '%s' at 'roleSessionName' must match %s", in.RoleSessionName, sessionName)
	case seconds < 900 || seconds > 43200:
		return nil, refuse("ValidationError", "Value '%d' at 'durationSeconds' must be between 900 and 43200", seconds)
	}
	type credentials struct {
		AccessKeyId, SecretAccessKey, SessionToken string
		Expiration                                 time.Time
	}
	type assumedRoleUser struct{ Arn, AssumedRoleId string }
	key, token := upperID("ASIA", 16), sessionToken(in.RoleArn, in.RoleSessionName)
	session := callerIdentity(key, token)
	return struct {
		Credentials     credentials
		AssumedRoleUser assumedRoleUser
	}{
		credentials{key, upperID("", 40), token, r.timestamp().Add(time.Duration(seconds) * time.Second)},
		assumedRoleUser{session.ARN, session.PrincipalID},
	}, nil
}

func assumeRoleWithWebIdentity(r *request, in *assumeRoleInput) (any, error) {
	if in.WebIdentityToken == "" {
		return nil, refuse("InvalidIdentityToken", "The web identity token is empty.")
	}
	return assumeRole(r, in)
}

package aws

import (
	"crypto/sha256"
	"encoding/base32"
	"encoding/base64"
	"regexp"
	"strings"
)

// identity is a caller, in the shape of CloudTrail's userIdentity.
type identity struct {
	Type           string          `json:"type"`
	PrincipalID    string          `json:"principalId"`
	ARN            string          `json:"arn"`
	AccountID      string          `json:"accountId"`
	AccessKeyID    string          `json:"accessKeyId,omitempty"`
	UserName       string          `json:"userName,omitempty"`
	SessionContext *sessionContext `json:"sessionContext,omitempty"`
}

type sessionContext struct {
	SessionIssuer identity `json:"sessionIssuer"`
}

var roleARN = regexp.MustCompile(`^arn:aws:iam::(\d{12}):role/(?:\S*/)?([\w+=,.@-]{1,64})$`)

func userIdentity(accessKey string) identity {
	return identity{
		Type: "IAMUser", PrincipalID: principalID("AIDA", accessKey), ARN: "arn:aws:iam::" + account + ":user/" + accessKey,
		AccountID: account, AccessKeyID: accessKey, UserName: accessKey,
	}
}

// sessionToken carries the role and the session's name, so that sessions need no state.
func sessionToken(role, session string) string {
	return base64.StdEncoding.EncodeToString([]byte(role + " " + session))
}

func callerIdentity(accessKey, token string) identity {
	decoded, err := base64.StdEncoding.DecodeString(token)
	role, session, _ := strings.Cut(string(decoded), " ")
	match := roleARN.FindStringSubmatch(role)
	if err != nil || match == nil {
		return userIdentity(accessKey)
	}
	issuer := identity{Type: "Role", PrincipalID: principalID("AROA", role), ARN: role, AccountID: match[1], UserName: match[2]}
	return identity{
		Type: "AssumedRole", PrincipalID: issuer.PrincipalID + ":" + session,
		ARN:       "arn:aws:sts::" + issuer.AccountID + ":assumed-role/" + issuer.UserName + "/" + session,
		AccountID: issuer.AccountID, AccessKeyID: accessKey, SessionContext: &sessionContext{issuer},
	}
}

func principalID(prefix, name string) string {
	sum := sha256.Sum256([]byte(name))
	return prefix + base32.StdEncoding.EncodeToString(sum[:])[:17]
}

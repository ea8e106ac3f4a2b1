package main

import (
	"context"
	"errors"
	"net"
	"slices"
	"strconv"
	"time"

	"github.com/miekg/dns"

	"github.com/kedge/kedge/executors"
)

const (
	timeout = 10 * time.Second
	// fudge is how many seconds the two clocks may differ by. It is RFC 8945's advice.
	fudge = 300
)

// zone is the client that the kinds' calls take.
type zone struct {
	name, server string
	key          tsigKey
	transport    executors.Transport
}

// account names the server too, since two servers may each have their own view of a zone.
func (z *zone) account() string { return z.name + "@" + z.server }

// call signs a message and has send deliver it, under kedge's budget, breaker and tracer.
func (z *zone) call(ctx context.Context, operation string, m *dns.Msg, send func(*dns.Conn) error) error {
	request := executors.Request{
		Account: z.account(), Service: service, Operation: operation, Mutates: len(m.Ns) > 0,
		Limits: []executors.Limit{{Scope: z.server, Burst: 100, PerSecond: 50}},
	}
	return z.transport(ctx, request, func(ctx context.Context) (string, error) {
		conn, err := (&net.Dialer{Timeout: timeout}).DialContext(ctx, "tcp", z.server)
		if err == nil {
			defer conn.Close()
			defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
			m.SetTsig(z.key.name, z.key.algorithm, fudge, time.Now().Unix())
			err = send(&dns.Conn{Conn: conn})
		}
		if err != nil {
			return "", executors.AsError(err)
		}
		return strconv.Itoa(int(m.Id)), nil
	})
}

func (z *zone) secrets() map[string]string { return map[string]string{z.key.name: z.key.secret} }

// exchange returns the answer if its code is NOERROR or one of those expected.
func (z *zone) exchange(ctx context.Context, operation string, m *dns.Msg, expected ...int) (answer *dns.Msg, err error) {
	err = z.call(ctx, operation, m, func(conn *dns.Conn) (err error) {
		answer, _, err = (&dns.Client{Timeout: timeout, TsigSecret: z.secrets()}).ExchangeWithConn(m, conn)
		switch {
		case answer != nil && answer.Rcode != dns.RcodeSuccess && !slices.Contains(expected, answer.Rcode):
			return refusal(answer)
		case err == nil && answer.IsTsig() == nil:
			return errors.New("the answer is not signed")
		}
		return err
	})
	return answer, err
}

func refusal(answer *dns.Msg) error {
	failure := &executors.Error{Class: executors.Refused, Code: dns.RcodeToString[answer.Rcode], Message: "the server refused the request"}
	switch signature := answer.IsTsig(); {
	case signature != nil && signature.Error != dns.RcodeSuccess:
		failure.Code, failure.Message, failure.BadCredentials = dns.RcodeToString[int(signature.Error)], "the server does not accept the TSIG key", true
	case answer.Rcode == dns.RcodeServerFailure:
		failure.Class, failure.Message = executors.Unknown, "the server failed"
	case answer.Rcode == dns.RcodeYXDomain, answer.Rcode == dns.RcodeYXRrset:
		failure.Message = "the name has such records already, or would have a CNAME beside others"
	case answer.Rcode == dns.RcodeNotAuth, answer.Rcode == dns.RcodeRefused:
		failure.Message += "; it must be the zone's primary, and let the key update and transfer the zone"
	}
	return failure
}

func (z *zone) query(ctx context.Context, name string, rrtype uint16) ([]dns.RR, error) {
	m := new(dns.Msg).SetQuestion(name, rrtype)
	m.RecursionDesired = false
	answer, err := z.exchange(ctx, "Query", m)
	if err != nil {
		return nil, err
	}
	if !answer.Authoritative {
		return nil, &executors.Error{Class: executors.Refused, Message: "the server has no authority for " + name}
	}
	return answer.Answer, nil
}

// has asks with an update that is only a prerequisite. A query would not do: a wildcard answers
// those for names that do not exist.
func (z *zone) has(ctx context.Context, set []dns.RR) (bool, error) {
	m := new(dns.Msg).SetUpdate(z.name)
	m.RRsetUsed(set)
	answer, err := z.exchange(ctx, "Check", m, dns.RcodeNXRrset)
	return err == nil && answer.Rcode == dns.RcodeSuccess, err
}

// update sends the prerequisites and changes that build adds. The server makes all or none.
func (z *zone) update(ctx context.Context, build func(*dns.Msg)) error {
	m := new(dns.Msg).SetUpdate(z.name)
	build(m)
	_, err := z.exchange(ctx, "Update", m)
	return err
}

func (z *zone) transfer(ctx context.Context) (records []dns.RR, err error) {
	m := new(dns.Msg).SetAxfr(z.name)
	err = z.call(ctx, "Transfer", m, func(conn *dns.Conn) error {
		parts, err := (&dns.Transfer{Conn: conn, ReadTimeout: timeout, TsigSecret: z.secrets()}).In(m, z.server)
		if err != nil {
			return err
		}
		for part := range parts {
			records, err = append(records, part.RR...), part.Error
		}
		if _, answered := errors.AsType[*dns.Error](err); answered {
			// Refused has kedge read the records one by one instead.
			return &executors.Error{Class: executors.Refused, Message: "the server did not transfer the zone: " + err.Error()}
		}
		return err
	})
	return records, err
}

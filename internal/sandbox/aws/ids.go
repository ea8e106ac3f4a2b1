package aws

import (
	"fmt"
	"math/rand/v2"
)

// ec2ID returns an id such as vpc-0a1b2c3d4e5f60718.
func ec2ID(prefix string) string { return fmt.Sprintf("%s-0%016x", prefix, rand.Uint64()) }

// upperID returns prefix and then n capitals and digits.
func upperID(prefix string, n int) string {
	const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"
	id := []byte(prefix)
	for range n {
		id = append(id, alphabet[rand.IntN(len(alphabet))])
	}
	return string(id)
}

func newUUID() string {
	return fmt.Sprintf("%08x-%04x-4%03x-a%03x-%012x",
		rand.Uint32(), rand.Uint32N(1<<16), rand.Uint32N(1<<12), rand.Uint32N(1<<12), rand.Uint64N(1<<48))
}

func (g *region) arn(service, resource string) string {
	return "arn:aws:" + service + ":" + g.name + ":" + account + ":" + resource
}

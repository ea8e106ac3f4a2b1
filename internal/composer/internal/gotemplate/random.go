package gotemplate

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"reflect"

	"github.com/kedge/kedge/internal/fieldpath"
)

const (
	digits  = "0123456789"
	letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	ascii   = digits + letters + " !\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"
	// drawOperations is about what it costs to start a stream.
	drawOperations = 20
)

// sited makes, for one run and one site, each function that must know where it is called from.
// What a Composition draws is stored in clouds, so nothing here may change what a seed yields.
var sited = map[string]func(*run, site) any{
	"randAlphaNum": randomText(digits + letters),
	"randAlpha":    randomText(letters),
	"randNumeric":  randomText(digits),
	"randAscii":    randomText(ascii),
	"randBytes": func(r *run, at site) any {
		return func(count int) string { return base64.StdEncoding.EncodeToString(r.randomBytes(at, count)) }
	},
	"randInt": func(r *run, at site) any {
		return func(least, beyond int) int { return least + rand.New(r.stream(at)).IntN(beyond-least) }
	},
	"randomChoice": func(r *run, at site) any {
		return func(choices ...string) string { return choices[rand.New(r.stream(at)).IntN(len(choices))] }
	},
	"shuffle": func(r *run, at site) any {
		return func(text string) string {
			runes := []rune(text)
			rand.New(r.stream(at)).Shuffle(len(runes), reflect.Swapper(runes))
			return string(runes)
		}
	},
	"uuidv4": func(r *run, at site) any {
		return func() string {
			id := r.randomBytes(at, 16)
			id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80
			return fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
		}
	},
	"include": func(r *run, at site) any {
		return func(name string, data any) (string, error) { return r.include(at, name, data) }
	},
}

func randomText(alphabet string) func(*run, site) any {
	return func(r *run, at site) any {
		return func(count int) string {
			text, random := make([]byte, max(0, count)), rand.New(r.stream(at))
			for i := range text {
				text[i] = alphabet[random.IntN(len(alphabet))]
			}
			return string(text)
		}
	}
}

func (r *run) randomBytes(at site, count int) []byte {
	drawn := make([]byte, count)
	_, _ = r.stream(at).Read(drawn)
	return drawn
}

type digest = [sha256.Size]byte

// frame is a turn of a loop, or a call of a template.
type frame struct {
	site string
	item reflect.Value
	// key stands for the path up to here. It is zero until something is drawn.
	key digest
}

// stream returns the randomness of one draw. It depends on the site and on the loop items and
// calls that led there, and not on other draws. So a draw that is skipped, because its value has
// been observed, does not pass that value on to the next.
func (r *run) stream(at site) *rand.ChaCha8 {
	path := r.pathTo(at)
	r.work(drawOperations + len(path))
	key := derive(r.state.Seed, r.step)
	for i := range path {
		if path[i].key == (digest{}) {
			item := identity(plain(path[i].item))
			r.read(item)
			path[i].key = derive(key[:], path[i].site, fmt.Sprint(item))
		}
		key = path[i].key
	}
	place := derive(key[:], at.id)
	r.draws[place]++
	return rand.NewChaCha8(derive(place[:], fmt.Sprint(r.draws[place])))
}

var namePaths = []fieldpath.Path{fieldpath.Of("name"), fieldpath.Of("metadata", "name"), fieldpath.Of("resource", "metadata", "name")}

// identity knows a loop's item by its name, if it has one, so that it can be moved and edited.
func identity(item any) any {
	for _, path := range namePaths {
		if name, _, _ := path.Get(item); name != nil {
			return name
		}
	}
	return item
}

func derive(key []byte, parts ...string) digest {
	mac := hmac.New(sha256.New, key)
	_, _ = fmt.Fprintf(mac, "%q", parts)
	return digest(mac.Sum(nil))
}

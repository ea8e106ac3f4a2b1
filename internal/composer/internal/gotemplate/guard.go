package gotemplate

import (
	"math"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

// These go by a function's name without any "must". One that is not listed is taken to walk all of
// its arguments, and to build all of its result.
var (
	// unmetered functions look at no more than the top of a value, or meter themselves.
	unmetered = strings.Fields(`all any coalesce default dig empty first get hasKey include kindIs kindOf last set ternary
		typeIs typeIsLike typeOf unset merge mergeOverwrite getComposedResource getCompositeResource getComposedConnectionDetails
		getExtraResources getExtraResourcesFromContext getCredentialData getResourceCondition`)
	// shallow functions make a new list or dict of the values that they are given.
	shallow = strings.Fields("append compact concat dict initial keys list omit pick pluck prepend push rest reverse tuple values")
	findAll = strings.Fields("regexFindAll regexReplaceAll regexReplaceAllLiteral regexSplit")
	// slow functions take up to seconds each.
	slow = strings.Fields(`bcrypt derivePassword genCA genCAWithKey genPrivateKey genSelfSignedCert genSelfSignedCertWithKey
		genSignedCert genSignedCertWithKey htpasswd`)
)

// rescannedPerOperation lets a short pattern of the worst kind have about 30 KB of text.
const rescannedPerOperation = 2000

func withoutMust(name string) string {
	if rest, found := strings.CutPrefix(name, "must"); found {
		return strings.ToLower(rest[:1]) + rest[1:]
	}
	return name
}

// guard returns a function of the same type that keeps within the limits.
func (r *run) guard(name string, function any) any {
	if name = withoutMust(name); slices.Contains(unmetered, name) {
		return function
	}
	isShallow, isSlow := slices.Contains(shallow, name), slices.Contains(slow, name)
	inner := reflect.ValueOf(function)
	call, variadic := inner.Call, inner.Type().IsVariadic()
	if variadic {
		call = inner.CallSlice
	}
	return reflect.MakeFunc(inner.Type(), func(values []reflect.Value) []reflect.Value {
		if isSlow {
			if r.state.Spent.Keys++; r.state.Spent.Keys > maxKeys {
				panic(errTooManyKeys)
			}
		}
		r.admit(name, argumentsOf(values, variadic), isShallow)
		results := call(values)
		if isShallow {
			r.allocate(topSize(results[0].Interface()))
		} else {
			r.built(results[0])
		}
		return results
	}).Interface()
}

// admit refuses a call that would be too large or too slow, since none can be stopped once it is made.
func (r *run) admit(name string, args arguments, isShallow bool) {
	size := 0
	for i, arg := range args {
		// A dict prints its keys.
		if !isShallow || name == "dict" && i%2 == 0 {
			size += r.read(arg)
		} else if name == "concat" || name == "keys" {
			size += topSize(arg)
		}
	}
	if size > 2*maxValue {
		panic(errLargeValue)
	}
	r.work(1 + int(min(args.effort(name, float64(size)), maxOperations)))
	if args.growth(name, float64(size)) > maxValue {
		panic(errLargeValue)
	}
}

func topSize(value any) int {
	switch v := reflect.ValueOf(value); v.Kind() {
	case reflect.Slice:
		return v.Len() * itemSize
	case reflect.Map:
		return v.Len() * entrySize
	default:
		return 0
	}
}

// arguments are those of one call. Estimates are floats, which do not overflow.
type arguments []any

func argumentsOf(values []reflect.Value, variadic bool) (args arguments) {
	for i, value := range values {
		if !variadic || i < len(values)-1 {
			args = append(args, value.Interface())
			continue
		}
		for j := range value.Len() {
			args = append(args, value.Index(j).Interface())
		}
	}
	return args
}

func (a arguments) text(i int) string    { return a[i].(string) }
func (a arguments) length(i int) float64 { return float64(len(a.text(i))) }
func (a arguments) number(i int) float64 { return float64(a[i].(int)) }
func (a arguments) items(i int) float64  { return float64(topSize(a[i]) / itemSize) }

func (a arguments) count(i int, part string) float64 { return float64(strings.Count(a.text(i), part)) }

// effort estimates the operations of the functions whose time grows faster than their arguments.
func (a arguments) effort(name string, size float64) float64 {
	switch {
	case name == "uniq":
		return a.items(0) * size / (2 * bytesPerOperation)
	case name == "without":
		return float64(len(a)) * size / bytesPerOperation
	case name == "fromYaml":
		// The parser compares each key with every other.
		keys := a.count(0, "\n") + a.count(0, ",")
		return keys * keys / bytesPerOperation
	case slices.Contains(findAll, name) && len(a) > 1 && strings.ContainsAny(a.text(0), "|(") && strings.ContainsAny(a.text(0), "*+{"):
		// With a part that may fail after a long way, as in a.*b|a, each match can search all the text.
		return a.length(0) * a.length(1) * max(1.0/bytesPerOperation, a.length(1)/rescannedPerOperation)
	case name == "trimAll" || name == "trimall" || strings.HasPrefix(name, "regex") && len(a) > 1:
		return a.length(0) * a.length(1) / bytesPerOperation
	default:
		return 0
	}
}

// growth estimates the result of the functions that can make far more than they are given.
func (a arguments) growth(name string, size float64) float64 {
	switch name {
	case "until", "untilStep", "seq":
		return a.progression(name) * itemSize
	case "randAlpha", "randAlphaNum", "randAscii", "randNumeric", "randBytes":
		return a.number(0)
	case "repeat":
		return a.number(0) * a.length(1)
	case "indent", "nindent":
		return a.number(0) * (1 + a.count(1, "\n"))
	case "replace":
		return a.count(2, a.text(0)) * a.length(1)
	case "join":
		return a.length(0) * a.items(1)
	case "wrapWith":
		return 2 * a.length(1) * a.length(2) / max(1, a.number(0))
	case "split", "splitList":
		return a.count(1, a.text(0)) * itemSize
	case "splitn":
		return a.count(2, a.text(0)) * itemSize
	case "regexFindAll", "regexSplit":
		return a.perMatch(itemSize)
	case "regexReplaceAll":
		return a.perMatch(a.length(2)) + a.count(2, "$")*a.length(1)
	case "regexReplaceAllLiteral":
		return a.perMatch(a.length(2))
	case "printf":
		return a.formatted(size)
	default:
		return 0
	}
}

// progression returns the length of a run of numbers. sprig's loop never ends if its counter overflows.
func (a arguments) progression(name string) float64 {
	start, stop, step := 0.0, 0.0, 1.0
	switch {
	case len(a) == 1:
		stop = a.number(0)
	case len(a) == 2:
		start, stop = a.number(0), a.number(1)
	case len(a) == 3 && name == "seq":
		start, step, stop = a.number(0), a.number(1), a.number(2)
	case len(a) == 3:
		start, stop, step = a.number(0), a.number(1), a.number(2)
	}
	if math.Abs(stop)+math.Abs(step) > 1<<53 {
		return math.Inf(1)
	}
	return math.Abs(stop-start) / max(1, math.Abs(step))
}

// perMatch multiplies by the matches of a regular expression, which it counts only if it must.
func (a arguments) perMatch(each float64) float64 {
	if most := (1 + a.length(1)) * each; most < maxValue/2 {
		return most
	}
	pattern, err := regexp.Compile(a.text(0))
	if err != nil {
		return 0
	}
	each = max(each, itemSize)
	return each * float64(len(pattern.FindAllStringIndex(a.text(1), 1+int(maxValue/each))))
}

var verbs = regexp.MustCompile(`%[-+# 0-9.*\[\]]+`)

// formatted allows for widths, which pad each item of a list, and for arguments that are used again.
func (a arguments) formatted(size float64) float64 {
	var items, widest float64
	for i := 1; i < len(a); i++ {
		if topSize(a[i]) > 0 {
			items = size / itemSize
		}
		if value := reflect.ValueOf(a[i]); value.CanInt() {
			widest = max(widest, math.Abs(float64(value.Int())))
		} else if value.CanUint() {
			widest = max(widest, float64(value.Uint()))
		}
	}
	var total float64
	for _, verb := range verbs.FindAllString(a.text(0), -1) {
		width, digits := widest*float64(strings.Count(verb, "*")), 0.0
		for _, c := range verb + " " {
			if '0' <= c && c <= '9' {
				digits = digits*10 + float64(c-'0')
			} else {
				width, digits = width+digits, 0
			}
		}
		if total += width * (1 + items); strings.Contains(verb, "[") {
			total += size - a.length(0)
		}
	}
	return total
}

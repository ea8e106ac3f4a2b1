package gotemplate

import (
	"fmt"
	"reflect"
	"strings"
)

const (
	maxSource = 2 << 20
	// maxValue bounds a template's output, and each value that it builds or has a function read.
	maxValue = 8 << 20
	// maxDepth also ends the walk of a dict that holds itself.
	maxDepth   = 200
	maxCalls   = 1000
	maxNesting = 50_000

	// The templates of one render share these.
	maxOperations = 5_000_000
	maxBytes      = 128 << 20
	maxKeys       = 32

	// itemSize and entrySize are about what an item of a list and an entry of a dict take.
	itemSize, entrySize = 16, 48
	// hookOperations is what it costs to count a turn of a loop, or a call of a template.
	hookOperations = 10
	// bytesPerOperation turns the reading of a value into work.
	bytesPerOperation = 128
)

// limitError says which limit a template reached.
type limitError string

func (e limitError) Error() string { return string(e) }

var (
	errTooMuchWork = limitError(fmt.Sprintf("the render's templates passed the limit of %d operations; look for a runaway loop", maxOperations))
	errTooMuchData = limitError(fmt.Sprintf("the render's templates built more than the limit of %d MiB; look for a value that grows in a loop", maxBytes>>20))
	errTooManyKeys = limitError(fmt.Sprintf("the render's templates made more than the limit of %d keys, certificates and password hashes", maxKeys))
	errLongOutput  = limitError(fmt.Sprintf("the template's output is longer than the limit of %d MiB", maxValue>>20))
	errLargeValue  = limitError(fmt.Sprintf("a value is larger than the limit of %d MiB", maxValue>>20))
	errDeepValue   = limitError(fmt.Sprintf("a value holds itself, or nests deeper than the limit of %d", maxDepth))
	errDeepCalls   = limitError(fmt.Sprintf("templates call each other deeper than the limit of %d calls or %d blocks; look for a recursion without an end", maxCalls, maxNesting))
)

func (r *run) work(operations int) {
	if err := r.ctx.Err(); err != nil {
		panic(err)
	}
	if r.state.Spent.Operations += operations; r.state.Spent.Operations > maxOperations {
		panic(errTooMuchWork)
	}
}

func (r *run) allocate(size int) {
	if size > maxValue {
		panic(errLargeValue)
	}
	if r.state.Spent.Bytes += size; r.state.Spent.Bytes > maxBytes {
		panic(errTooMuchData)
	}
}

// read makes sure that a value is safe to walk, and returns its size.
func (r *run) read(value any) int {
	size, err := sizeOf(value)
	if err != nil {
		panic(err)
	}
	r.work(size / bytesPerOperation)
	return size
}

// check passes on a value that is about to be printed.
func (r *run) check(value reflect.Value) reflect.Value {
	r.read(plain(value))
	return value
}

// built passes on a value that a method made.
func (r *run) built(value reflect.Value) reflect.Value {
	r.allocate(r.read(plain(value)))
	return value
}

func plain(value reflect.Value) any {
	if !value.IsValid() {
		return nil
	}
	return value.Interface()
}

// sizeOf returns about how long a value is in print. What it holds twice counts twice.
func sizeOf(value any) (int, error) {
	var m measure
	m.add(value, 0)
	return m.size, m.err
}

type measure struct {
	size int
	err  error
}

// add reports whether the value is still within the limits.
func (m *measure) add(value any, depth int) bool {
	const indent = 4
	if depth > maxDepth {
		m.err = errDeepValue
		return false
	}
	if depth > 0 {
		m.size += itemSize + depth
	}
	switch typed := value.(type) {
	case nil, bool, int, int64, float64:
	case string:
		m.size += len(typed)
		if depth > 0 {
			m.size += strings.Count(typed, "\n") * indent * depth
		}
	case []byte:
		m.size += len(typed)
	case []any:
		for _, item := range typed {
			if !m.add(item, depth+1) {
				return false
			}
		}
	case map[string]any:
		for key, item := range typed {
			if m.size += len(key); !m.add(item, depth+1) {
				return false
			}
		}
	default:
		m.addOther(reflect.Indirect(reflect.ValueOf(value)), depth)
	}
	if m.err == nil && m.size > maxValue {
		m.err = errLargeValue
	}
	return m.err == nil
}

func (m *measure) addOther(value reflect.Value, depth int) {
	switch value.Kind() {
	case reflect.Slice, reflect.Map:
		for key, item := range value.Seq2() {
			if value.Kind() == reflect.Map && !m.add(key.Interface(), depth+1) || !m.add(item.Interface(), depth+1) {
				return
			}
		}
	case reflect.Struct:
		// No struct that a template can get holds a list or a dict.
		for i := range value.NumField() {
			if field := value.Field(i); field.Kind() == reflect.String {
				m.size += field.Len()
			}
		}
	default:
	}
}

package multimap

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestItAgreesWithAMapOfMaps(t *testing.T) {
	var m Map[int]
	model, random := [3]map[int]bool{{}, {}, {}}, rand.New(rand.NewPCG(1, 2))
	for step := range 5000 {
		key, value := random.Uint64N(3), random.IntN(4)
		if random.IntN(2) == 0 {
			m.Add(key, value)
			model[key][value] = true
		} else {
			m.Remove(key, value)
			delete(model[key], value)
		}
		if got, want := slices.Sorted(m.Get(key)), slices.Sorted(maps.Keys(model[key])); !slices.Equal(got, want) {
			t.Fatalf("step %d: got %v, want %v", step, got, want)
		}
	}
}

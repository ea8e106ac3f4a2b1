package estate

import (
	"math/rand/v2"
	"slices"
)

// Deck deals resources to meddle with. None comes up again before the rest of its kind have,
// since kedge takes repeated drift of one resource for a fight and slows its repairs.
type Deck struct{ resources []Resource }

// Shuffle returns a deck of the estate's resources, in an order that the seed fixes.
func (e Estate) Shuffle(seed uint64) *Deck {
	resources := e.Resources()
	rand.New(rand.NewPCG(seed, 0)).Shuffle(len(resources), func(i, j int) { resources[i], resources[j] = resources[j], resources[i] })
	return &Deck{resources}
}

// Deal returns up to n different resources, of the given kinds or else of any.
func (d *Deck) Deal(n int, of ...Kind) []Resource {
	var dealt, kept []Resource
	for _, r := range d.resources {
		if len(dealt) < n && (len(of) == 0 || slices.Contains(of, r.Kind)) {
			dealt = append(dealt, r)
		} else {
			kept = append(kept, r)
		}
	}
	d.resources = slices.Concat(kept, dealt)
	return dealt
}

package aws

import (
	"cmp"
	"sync"
)

// together makes the calls at once, and returns the error of the first in order that failed.
func together(calls ...func() error) error {
	failures := make([]error, len(calls))
	var group sync.WaitGroup
	for i, call := range calls {
		group.Go(func() { failures[i] = call() })
	}
	group.Wait()
	return cmp.Or(failures...)
}

// readParts makes the calls of one read. Only main can show that the resource is absent. The
// others go beside it if the resource is expected to exist, which saves a repair a round trip,
// and after it if not, which saves a look before a create their calls.
func readParts(expected bool, main func() (exists bool, err error), others ...func() error) (exists bool, err error) {
	var othersErr error
	if expected {
		var group sync.WaitGroup
		group.Go(func() { othersErr = together(others...) })
		exists, err = main()
		group.Wait()
	} else if exists, err = main(); exists && err == nil {
		othersErr = together(others...)
	}
	if !exists || err != nil {
		return false, err
	}
	return othersErr == nil, othersErr
}

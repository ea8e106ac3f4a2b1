package lease

import "testing"

// Replicas of two releases share one table, so they must agree on these.
func TestShardOfIsPinned(t *testing.T) {
	for name, want := range map[string]int{"": 20, "a": 10, "example/org.Network._.main": 34} {
		if got := ShardOf(name); got != want {
			t.Errorf("ShardOf(%q) = %d, want %d", name, got, want)
		}
	}
}

// viewOf is the view of a member that took all that is in its name, and is at work on it.
func viewOf(table Table, me string) view {
	v := view{me: me}
	for shard, held := range table.Shards {
		if held.Owner == me {
			v.epochs[shard] = held.Epoch
		}
	}
	return v
}

func count(table Table, want tenure) (n int) {
	for _, held := range table.Shards {
		if held == want {
			n++
		}
	}
	return n
}

func TestRenewed(t *testing.T) {
	alone := Table{}.renewed(view{me: "a"})
	joined := alone.renewed(view{me: "b"})
	stopped, share := viewOf(joined, "a"), 0
	for shard := range Shards {
		stopped.stopped[shard] = true
		if joined.assignment()[shard] == "b" {
			share++
		}
	}
	if share != Shards/2 {
		t.Errorf("the second of two members is due %d shards", share)
	}
	released := joined.renewed(stopped)
	for name, c := range map[string]struct {
		table  Table
		tenure tenure
		want   int
	}{
		"the first member takes all":        {alone, tenure{"a", 1}, Shards},
		"a renewal keeps the epochs":        {alone.renewed(viewOf(alone, "a")), tenure{"a", 1}, Shards},
		"a newcomer takes nothing":          {joined, tenure{"a", 1}, Shards},
		"a shard at work is not let go":     {joined.renewed(viewOf(joined, "a")), tenure{"a", 1}, Shards},
		"only the other's share is let go":  {released, tenure{"a", 1}, Shards - share},
		"the other then takes it":           {released.renewed(view{me: "b"}), tenure{"b", 2}, share},
		"a dead member's shards are taken":  {joined.renewed(view{me: "b", dead: map[string]bool{"a": true}}), tenure{"b", 2}, Shards},
		"so are those of one that has left": {joined.without("a").renewed(view{me: "b"}), tenure{"b", 2}, Shards},
		"a restart starts new epochs":       {alone.renewed(view{me: "a"}), tenure{"a", 2}, Shards},
	} {
		if got := count(c.table, c.tenure); got != c.want {
			t.Errorf("%s: %d shards are %v, want %d", name, got, c.tenure, c.want)
		}
	}
	if len(alone.Beats) != 1 || len(joined.Beats) != 2 {
		t.Error("a table that was only read has changed")
	}
}

func TestSharesAreEvenAndOnlyWhatMustMoves(t *testing.T) {
	var table Table
	var members []string
	settle := func() (moved int) {
		before := table
		for range 3 {
			for _, member := range members {
				v := viewOf(table, member)
				for shard := range v.stopped {
					v.stopped[shard] = true
				}
				table = table.renewed(v)
			}
		}
		held := map[string]int{}
		for shard, tenure := range table.Shards {
			held[tenure.Owner]++
			moved += int(tenure.Epoch - before.Shards[shard].Epoch)
		}
		for _, member := range members {
			if least := Shards / len(members); held[member] < least || held[member] > least+1 || held[""] > 0 {
				t.Fatalf("the shares are %v", held)
			}
		}
		return moved
	}
	for _, joiner := range []string{"d", "a", "g", "b", "f", "c", "e"} {
		members = append(members, joiner)
		if moved := settle(); moved != Shards/len(members) {
			t.Errorf("member %d moved %d shards", len(members), moved)
		}
	}
	for len(members) > 1 {
		had := 0
		for _, tenure := range table.Shards {
			if tenure.Owner == members[0] {
				had++
			}
		}
		table, members = table.without(members[0]), members[1:]
		if moved := settle(); moved != had {
			t.Errorf("a member with %d shards left, and %d moved", had, moved)
		}
	}
}

package executors

import "context"

// Discovery finds the resources of one type that exist, whoever made them, for `kedge import cloud`.
type Discovery struct {
	// List names those of an account and region, bar the ones that the cloud makes for itself. Each
	// has its ID, its Name, and as much Want as makes the kind's List and Read tell all about it.
	List func(ctx context.Context, client any) ([]Resource[Fields], error)
	// Calls are those of List that no kind makes, named as a kind's Calls are.
	Calls []string
	// Instead says, where there is no List, how such resources are imported, or why they are not.
	Instead string
}

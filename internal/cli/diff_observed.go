package cli

import (
	"fmt"
	"io"

	"github.com/kedge/kedge/internal/preview"
	"github.com/kedge/kedge/internal/store"
)

// printObserved says what control would change in the resources that are only observed.
func printObserved(w io.Writer, all []preview.Observed) {
	if len(all) == 0 {
		return
	}
	var same, differing, missing, unread, restricted, listed int
	for _, observed := range all {
		title := store.Key(observed.Object).String()
		if observed.ExternalName != "" && observed.ExternalName != observed.Object.Name {
			title += " (" + observed.ExternalName + ")"
		}
		if observed.Root != (preview.Object{}) {
			title += " of " + store.Key(observed.Root).String()
		}
		switch {
		case observed.Restricted:
			restricted++
			continue
		case observed.Error != "":
			unread, title = unread+1, "? "+title+": "+observed.Error
		case observed.Missing:
			missing, title = missing+1, "+ "+title+" is not in the cloud; control would try to create it"
		case observed.Differs():
			differing, title = differing+1, "~ "+title
		default:
			same++
			continue
		}
		if listed++; listed == 1 {
			printLine(w, "")
			printLine(w, "In the cloud, taking control would change:")
		}
		printLine(w, "%s", title)
		printChangedFields(w, observed.Fields)
	}
	summary := fmt.Sprintf("%d as declared, %d to change, %d missing", same, differing, missing)
	switch {
	case restricted > 0:
		summary = fmt.Sprintf("%d, which only an administrator can compare with the cloud", restricted)
	case unread > 0:
		summary += fmt.Sprintf(", %d not read", unread)
	}
	printLine(w, "")
	printLine(w, "Observed resources: %s.", summary)
}

package insight

import "time"

const (
	// BackupPath answers a POST with a backup, within BackupTimeout.
	BackupPath    = "/backup"
	BackupTimeout = time.Hour
)

// SecretWithheld is what a SecretCopy shows while a restore keeps it from changing its secret.
const SecretWithheld = "it would be changed, but the store is paused since its restore, until `kedge resume`"

// Restoration is the latest restore of a store. It is zero if there has been none.
type Restoration struct {
	// Taken is when the backup was, and Resumed when an operator let kedge act again.
	Taken    time.Time `json:"taken,omitzero"`
	Restored time.Time `json:"restored,omitzero"`
	Resumed  time.Time `json:"resumed,omitzero"`
	// Unchecked counts the resources that have not been compared with the cloud since. It is not stored.
	Unchecked int `json:"unchecked,omitempty"`
}

// Paused reports whether kedge only observes.
func (r Restoration) Paused() bool { return !r.Restored.IsZero() && r.Resumed.IsZero() }

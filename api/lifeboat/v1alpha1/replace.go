package v1alpha1

// RestoreFormat is the newest format of a RestoreOrder that this release obeys. Format 2 has includedObjects and replaceData.
const RestoreFormat = 2

// Format is the oldest RestoreFormat that has all of the options. An older agent's CRD would prune some, and it would do another restore than was asked for.
func (o RestoreOptions) Format() int32 {
	if len(o.IncludedObjects) > 0 || o.ReplaceData {
		return RestoreFormat
	}
	return 1
}

// UndoOrder names the backup in which a restore saves the data that it replaces. An attempt after the first adds its number to the ID and the name.
type UndoOrder struct {
	Stored  StoredBackup `json:"stored"`
	Name    string       `json:"name"`
	Cluster string       `json:"cluster"`
}

// ClaimReference names a PVC.
type ClaimReference struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// String reads as in "shop/data".
func (c ClaimReference) String() string { return c.Namespace + "/" + c.Name }

// Replacement is how far a restore has come in replacing the data of PVCs. Each field is stored before the step that it announces.
type Replacement struct {
	// Claims are the PVCs whose workloads are stopped.
	// +optional
	Claims []ClaimReference `json:"claims,omitempty"`
	// Undo is the backup of their present data, once that has ended.
	// +optional
	Undo *CatalogEntry `json:"undo,omitempty"`
	// Committed means that all of the PVCs get their new volumes, whatever happens. Without it none does.
	// +optional
	Committed bool `json:"committed,omitempty"`
}

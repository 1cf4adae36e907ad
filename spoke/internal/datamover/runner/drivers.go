package runner

import (
	"slices"
	"strings"
)

// copiesUnlessReadOnly holds for CephFS, whose clone is a full copy unless it is ReadOnlyMany. Rook puts a prefix before the driver's name.
func copiesUnlessReadOnly(driver string) bool {
	return strings.HasSuffix(driver, "cephfs.csi.ceph.com")
}

// buildsOnLastSnapshot holds for cloud disks, whose snapshot is a full upload unless an earlier one still exists.
func buildsOnLastSnapshot(driver string) bool {
	return slices.Contains([]string{"ebs.csi.aws.com", "ebs.csi.eks.amazonaws.com", "pd.csi.storage.gke.io", "disk.csi.azure.com"}, driver)
}

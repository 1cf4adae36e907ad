package download

import (
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

const (
	// MaxLength is the most content that one DownloadRequest reads, which bounds what it puts into the bucket.
	MaxLength = 512 << 20
	// MaxPart bounds a part in the bucket. The agent and the plugin each hold one in memory.
	MaxPart = 8 << 20
	// MaxInline bounds the sealed bytes that a status holds.
	MaxInline = 512 << 10
	// InlineLength is a length of content that always stays within that.
	InlineLength = 500 << 10
	// MaxThroughHub bounds the content that is read in inline answers when the bucket can't carry it, since those load the hub's etcd.
	MaxThroughHub = 32 << 20
)

// Parts are the objects in a bucket that, joined, are a sealed range of content.
type Parts struct {
	// CACertificates are the store's, in PEM.
	CACertificates []byte `json:"caCertificates,omitempty"`
	Parts          []Part `json:"parts"`
}

// Part is one of those objects. Anyone can encrypt to a public key, so only the checksum shows that the agent wrote it.
type Part struct {
	URL    string `json:"url"`
	SHA256 string `json:"sha256"`
}

// Contents is what a backup or a recovery point holds.
type Contents struct {
	// ID is the backup's in its bucket, or the point's.
	ID       string    `json:"id"`
	Captured time.Time `json:"captured"`
	Volumes  []Volume  `json:"volumes,omitempty"`
	Objects  []Object  `json:"objects,omitempty"`
	Dump     *Dump     `json:"dump,omitempty"`
}

// Volume is the data of one PVC.
type Volume struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Size is the sum of the files' sizes.
	Size int64 `json:"size"`
	// Block means that its only file is disk.img, the content of a block device.
	Block bool `json:"block,omitempty"`
	// NoFiles says why its files can't be read, if so.
	NoFiles string `json:"noFiles,omitempty"`
	// Inconsistency says why its files are not known to be those of one instant, if so.
	Inconsistency string `json:"inconsistency,omitempty"`
}

// Object names a Kubernetes object.
type Object struct {
	Group     string `json:"group,omitempty"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// String is the name that backup cat takes, as in shop/Deployment.apps/web.
func (o Object) String() string {
	name := schema.GroupKind{Group: o.Group, Kind: o.Kind}.String() + "/" + o.Name
	if o.Namespace == "" {
		return name
	}
	return o.Namespace + "/" + name
}

// Dump is a database's dump.
type Dump struct {
	Namespace string `json:"namespace"`
	Size      int64  `json:"size"`
}

// Entry is one name in a directory. A directory is listed as a JSON array of them.
type Entry struct {
	Name string `json:"name"`
	// RawName is the name if that is not valid UTF-8.
	RawName []byte `json:"rawName,omitempty"`
	// Mode is the type and the permissions, as ls -l writes them.
	Mode string `json:"mode"`
	UID  uint32 `json:"uid"`
	GID  uint32 `json:"gid"`
	// Size of a directory is that of all files below it.
	Size     int64     `json:"size"`
	Modified time.Time `json:"modified"`
	// Target is that of a symbolic link.
	Target string `json:"target,omitempty"`
}

// NotFoundError says that a backup or a point has no such file, volume or object.
type NotFoundError string

func (e NotFoundError) Error() string { return string(e) }

package aws

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

// unversioned is the version id of every object in a bucket without versioning.
const unversioned = "null"

type objectID struct {
	Key       string
	VersionId string `xml:",omitempty"`
}

type objectVersion struct {
	objectID
	IsLatest     bool
	LastModified time.Time

	deleteMarker bool
}

// locate finds where a version is, or would be. Version ids fall as they are issued, so plain
// order puts the newest first and a marker still works after its version is deleted.
func (b *bucket) locate(id objectID) (int, bool) {
	return slices.BinarySearchFunc(b.versions, id, func(have objectVersion, id objectID) int {
		return cmp.Or(strings.Compare(have.Key, id.Key), strings.Compare(have.VersionId, id.VersionId))
	})
}

func (b *bucket) addVersion(key string, now time.Time, deleteMarker bool) {
	id := objectID{key, unversioned}
	if b.versioning == "Enabled" {
		b.versionsIssued++
		id.VersionId = fmt.Sprintf("%016x", math.MaxInt64-b.versionsIssued)
	}
	b.removeVersion(id)
	i, _ := b.locate(id)
	b.versions = slices.Insert(b.versions, i, objectVersion{objectID: id, LastModified: now, deleteMarker: deleteMarker})
}

func (b *bucket) removeVersion(id objectID) {
	if i, found := b.locate(id); found {
		b.versions = slices.Delete(b.versions, i, i+1)
	}
}

func putObject(r *request, in *struct{ BucketName, Key string }) (any, error) {
	b, err := r.findBucket(in.BucketName)
	if err != nil {
		return nil, err
	}
	b.addVersion(in.Key, r.timestamp(), false)
	return nil, nil
}

func listObjectVersions(r *request, in *struct {
	bucketInput
	Prefix        string `query:"prefix"`
	KeyMarker     string `query:"key-marker"`
	VersionMarker string `query:"version-id-marker"`
	Max           *int   `query:"max-keys"`
}) (any, error) {
	b, err := r.findBucket(in.BucketName)
	if err != nil {
		return nil, err
	}
	size, err := r.pageSize(in.Max, pageSizes{1, math.MaxInt32, 1000, "InvalidArgument"})
	if err != nil {
		return nil, err
	}
	var out struct {
		Name                               string
		IsTruncated                        bool
		NextKeyMarker, NextVersionIdMarker string `xml:",omitempty"`
		Version, DeleteMarker              []objectVersion
	}
	out.Name = b.Name
	// A key marker alone skips all of that key's versions, and "~" sorts after every id.
	last := objectID{in.KeyMarker, cmp.Or(in.VersionMarker, "~")}
	start, found := b.locate(last)
	if found {
		start++
	}
	for i := start; i < len(b.versions); i++ {
		version := b.versions[i]
		if !strings.HasPrefix(version.Key, in.Prefix) {
			continue
		}
		if len(out.Version)+len(out.DeleteMarker) == min(size, 1000) {
			out.IsTruncated, out.NextKeyMarker, out.NextVersionIdMarker = true, last.Key, last.VersionId
			break
		}
		last, version.IsLatest = version.objectID, i == 0 || b.versions[i-1].Key != version.Key
		if version.deleteMarker {
			out.DeleteMarker = append(out.DeleteMarker, version)
		} else {
			out.Version = append(out.Version, version)
		}
	}
	return s3Document{"ListVersionsResult", out}, nil
}

func deleteObjects(r *request, in *struct {
	bucketInput
	Object []objectID
	Quiet  bool
}) (any, error) {
	b, err := r.findBucket(in.BucketName)
	if err != nil {
		return nil, err
	}
	if len(in.Object) == 0 || len(in.Object) > 1000 {
		return nil, refuse("MalformedXML", "A request must name from 1 to 1000 objects.")
	}
	for _, id := range in.Object {
		if id.VersionId == "" && b.versioning == "Enabled" {
			b.addVersion(id.Key, r.timestamp(), true)
		} else {
			b.removeVersion(objectID{id.Key, cmp.Or(id.VersionId, unversioned)})
		}
	}
	var out struct{ Deleted []objectID }
	if !in.Quiet {
		out.Deleted = in.Object
	}
	return s3Document{"DeleteResult", out}, nil
}

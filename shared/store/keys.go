package store

import (
	"hash/fnv"
	"strings"

	"sluice/shared/port"
)

// Kinds of item. A partition key is kind/tenant, or kind/tenant/id; the tenant is always the caller's own.
const (
	KindTransfer = "t"
	KindAccount  = "a"
	KindMovement = "m"
)

// KeyOf is the key of an item that has a partition to itself.
func KeyOf(kind, tenant, id string) port.Key {
	return port.Key{Partition: kind + "/" + tenant + "/" + id, Sort: "-"}
}

// ParseKey undoes KeyOf.
func ParseKey(key port.Key) (kind, tenant, id string) {
	kind, rest, _ := strings.Cut(key.Partition, "/")
	tenant, id, _ = strings.Cut(rest, "/")
	return kind, tenant, id
}

// Hash spreads ids over lanes, shards and groups, the same way in every process.
func Hash(id string) uint32 {
	h := fnv.New32a()
	h.Write([]byte(id))
	sum := h.Sum32()
	return sum ^ sum>>16 // FNV's low bits alone are poor
}

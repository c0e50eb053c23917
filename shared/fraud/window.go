package fraud

import (
	"cmp"
	"slices"
)

type window struct{ length, bucket int64 }

// index numbers the bucket that holds a time.
func (w window) index(at int64) int64 { return at / w.bucket }

// first is the oldest bucket of the window that ends at a time.
func (w window) first(at int64) int64 { return w.index(at - w.length) }

type bucket struct{ index, count, sum int64 }

// buckets is sorted by index, and has no empty ones.
type buckets []bucket

func (bs *buckets) search(index int64) (int, bool) {
	return slices.BinarySearchFunc(*bs, index, func(b bucket, index int64) int { return cmp.Compare(b.index, index) })
}

func (bs *buckets) add(index, amount int64) {
	i, found := bs.search(index)
	if !found {
		*bs = slices.Insert(*bs, i, bucket{index: index})
	}
	b := &(*bs)[i]
	b.count++
	b.sum = AddAmounts(b.sum, amount)
}

func (bs *buckets) since(first int64) (total bucket) {
	i, _ := bs.search(first)
	for _, b := range (*bs)[i:] {
		total.count += b.count
		total.sum = AddAmounts(total.sum, b.sum)
	}
	return total
}

func (bs *buckets) dropBefore(first int64) {
	i, _ := bs.search(first)
	*bs = slices.Delete(*bs, 0, i)
}

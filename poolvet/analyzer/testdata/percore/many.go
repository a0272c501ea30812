package percore

import (
	"bytes"

	"github.com/percore/percore/pool"
)

func viewOfBatch() []byte {
	var batch [2]*bytes.Buffer
	buffers.GetMany(batch[:])
	defer buffers.PutMany(batch[:])
	return batch[0].Bytes() // want `a view of an element of batch is returned`
}

func putAloneAndInBatch(batch []*bytes.Buffer) {
	buffers.GetMany(batch)
	buffers.Put(batch[0])
	buffers.PutMany(batch) // want `put back twice`
}

func fillsPooledSlice(batches *pool.Pool[[]*bytes.Buffer]) {
	batch := batches.Get()
	batches.Put(batch)
	buffers.GetMany(batch) // want `^batch is used after`
}

// The rest is correct.

func refillsPart(batch []*bytes.Buffer) {
	buffers.Put(batch[0])
	buffers.GetMany(batch[:1])
	batch[0].Reset()
}

func refillsAppended(batch []*bytes.Buffer) {
	buf := buffers.Get()
	batch = append(batch, buf)
	buffers.Put(buf)
	buffers.GetMany(batch)
	buffers.PutMany(batch)
}

package event

// packBytes keeps a pack within one billed SQS request (64 KB) once in base64.
const packBytes = 47_000

// Pack is the frames bound for one record or message.
type Pack[K comparable] struct {
	To     K
	Frames []Frame
	size   int
}

// Packer gathers frames by destination, keeping their order. The zero value is ready.
type Packer[K comparable] struct {
	Packs []Pack[K]
	open  map[K]int
}

// Add puts a frame in its destination's open pack, or starts another if that one is full or holds most frames.
func (p *Packer[K]) Add(to K, frame Frame, most int) {
	i, ok := p.open[to]
	if !ok || len(p.Packs[i].Frames) >= most || p.Packs[i].size+frame.size() > packBytes {
		if p.open == nil {
			p.open = map[K]int{}
		}
		i = len(p.Packs)
		p.open[to] = i
		p.Packs = append(p.Packs, Pack[K]{To: to})
	}
	p.Packs[i].Frames = append(p.Packs[i].Frames, frame)
	p.Packs[i].size += frame.size()
}

package ledger

// Every transfer encodes and decodes this package's stored types many times, so their msgpack is generated.

//go:generate go tool msgp -file . -o msgpack.gen.go -io=false -tests=false -unexported=true
//msgp:tag msgpack
//msgp:limit arrays:100000 maps:1000
//msgp:ignore Holder Mandate Book Posting Movement
//msgp:tuple Usage
//msgp:replace saga.Time with:int64
//msgp:replace tenant.Limit with:storedLimit

// storedLimit is tenant.Limit with short keys.
type storedLimit struct {
	Currency    string `msgpack:"c"`
	Channel     string `msgpack:"h,omitempty"`
	Rail        string `msgpack:"r,omitempty"`
	PerTransfer *int64 `msgpack:"t,omitempty"`
	Daily       *int64 `msgpack:"d,omitempty"`
	Monthly     *int64 `msgpack:"m,omitempty"`
}

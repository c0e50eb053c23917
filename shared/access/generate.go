package access

// Every request decodes a Key, so its msgpack is generated.

//go:generate go tool msgp -file . -o msgpack.gen.go -io=false -tests=false
//msgp:tag msgpack
//msgp:limit arrays:100000 maps:1000
//msgp:ignore Credentials
//msgp:replace saga.Time with:int64

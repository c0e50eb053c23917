package saga

// Every transfer encodes and decodes this package's stored types many times, so their msgpack is generated.

//go:generate go tool msgp -file . -o msgpack.gen.go -io=false -tests=false -unexported=false
//msgp:tag msgpack
//msgp:limit arrays:100000 maps:1000
//msgp:ignore Event Effects Refusal Happening
//msgp:tuple Entry

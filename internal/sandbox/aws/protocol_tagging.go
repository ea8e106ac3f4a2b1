package aws

import (
	"encoding/json"
	"net/http"
	"path"
	"strings"

	"github.com/fxamacker/cbor/v2"
)

// taggingProtocol is AWS JSON 1.1, or the RPC v2 CBOR that newer SDKs prefer.
type taggingProtocol struct{ sqsProtocol }

func speaksCBOR(r *request) bool { return r.header.Get("Smithy-Protocol") == "rpc-v2-cbor" }

func (taggingProtocol) action(r *request) string {
	if speaksCBOR(r) {
		return path.Base(r.path)
	}
	return strings.TrimPrefix(r.header.Get("X-Amz-Target"), "ResourceGroupsTaggingAPI_20170126.")
}

func (p taggingProtocol) decode(r *request, input any) error {
	if !speaksCBOR(r) {
		return p.sqsProtocol.decode(r, input)
	}
	if err := cbor.Unmarshal(r.body, input); err != nil {
		return refuse("SerializationException", "The request is not valid CBOR: %v", err)
	}
	return nil
}

func (taggingProtocol) encode(r *request, result any) (*reply, error) {
	if speaksCBOR(r) {
		body, err := cbor.Marshal(result)
		return &reply{http.StatusOK, http.Header{"Content-Type": {"application/cbor"}, "Smithy-Protocol": {"rpc-v2-cbor"}}, body}, err
	}
	body, err := json.Marshal(result)
	return &reply{http.StatusOK, http.Header{"Content-Type": {"application/x-amz-json-1.1"}}, body}, err
}

func (p taggingProtocol) encodeError(r *request, failure *apiError) *reply {
	answer, _ := p.encode(r, map[string]string{"__type": failure.code, "Message": failure.message}) // Two strings always encode.
	answer.status = failure.status
	return answer
}

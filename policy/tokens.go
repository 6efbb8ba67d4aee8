package policy

// bytesPerToken is typical of English and code. Chinese runs at three to five
// UTF-8 bytes a token, so counting bytes rather than characters suits it too.
const bytesPerToken = 4

// EstimateTokens guesses the tokens in a prompt of that many UTF-8 bytes.
func EstimateTokens(textBytes int) int {
	if textBytes <= 0 {
		return 0
	}
	return (textBytes-1)/bytesPerToken + 1
}

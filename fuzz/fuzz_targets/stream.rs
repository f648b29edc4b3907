#![no_main]

use libfuzzer_sys::{Corpus, fuzz_target};

fuzz_target!(|bytes: &[u8]| -> Corpus {
    if !profpipe::stream::is_stream(bytes) {
        return Corpus::Reject;
    }
    profpipe_fuzz::exercise(bytes);
    Corpus::Keep
});

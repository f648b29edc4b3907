// Prints the total of each type of sample in a pprof file, as read by the pprof-format package.
const { readFileSync } = require("node:fs");
const { gunzipSync } = require("node:zlib");
const { Profile } = require("pprof-format");

const profile = Profile.decode(gunzipSync(readFileSync(process.argv[2])));
const total = (_, type) => profile.sample.reduce((sum, sample) => sum + Number(sample.value[type]), 0);
const names = profile.function.map((entry) => profile.stringTable.strings[entry.name]);
console.log(JSON.stringify({ totals: profile.sampleType.map(total), names }));

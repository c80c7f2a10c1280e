// Which calls of hostnccl.cpp go wrong, and how.
//
// HOSTNCCL_FAULT makes it misbehave:
//   wrong   flips a high bit of the middle element    skip    leaves the output unwritten
//   hang    never returns                             crash   calls abort()
//   slow    sleeps HOSTNCCL_MICROS (default 2000)     error   returns a system error
//   refuse  returns "invalid argument"                throw   refuses with a C++ exception
//   async   reports an asynchronous error             init    fails to make a communicator
//   leak    keeps 64 MiB of each communicator         plain   ignores a sum's factor
//   swap    exchanges the first two ranks' blocks     shift   sends or reduces from 12 bytes on
//   root    takes rank 0 for the root                 spill   also writes the output off the root
// Each of these narrows the fault, if set:
//   HOSTNCCL_RANK, HOSTNCCL_COUNT, HOSTNCCL_MIN_COUNT, HOSTNCCL_TYPE, HOSTNCCL_OP (NCCL's numbers)
//   HOSTNCCL_FUNCTION  only in this one, such as ncclAllGather or ncclRecv
//   HOSTNCCL_CALL  only the Nth call that matches, from 1
//   HOSTNCCL_FILE  only in a copy of this library whose path holds this text
// HOSTNCCL_NODES gives nodes of `locate` faults of their own instead: node-1=wrong,node-4=hang
#pragma once

i64 setting(const char* name, i64 otherwise) {
  const char* text = getenv(name);
  return text ? atoll(text) : otherwise;
}

bool allows(const char* name, i64 value) { return setting(name, value) == value; }

std::string faultOfNode(const char* faults, const char* node) {
  std::string list = std::string(",") + faults + ",", key = std::string(",") + node + "=";
  size_t at = list.find(key), from = at + key.size();
  return at == list.npos ? "" : list.substr(from, list.find(',', from) - from);
}

std::string faultOfRank(int rank) {
  const char *faults = getenv("HOSTNCCL_NODES"), *node = getenv("RANKSUM_NODE");
  if (faults && node) return faultOfNode(faults, node);
  const char *fault = getenv("HOSTNCCL_FAULT"), *file = getenv("HOSTNCCL_FILE");
  if (!fault || !allows("HOSTNCCL_RANK", rank)) return "";
  Dl_info self;
  if (file && !(dladdr(&lastError, &self) && strstr(self.dli_fname, file))) return "";
  return fault;
}

std::string faultOf(const Call& call) {
  static std::atomic<i64> matches;
  std::string fault = faultOfRank(call.communicator->rank);
  const char* function = getenv("HOSTNCCL_FUNCTION");
  if (function && strcmp(function, kNames[call.function]) != 0) return "";
  bool strikes = !fault.empty() && allows("HOSTNCCL_COUNT", call.count) &&
                 i64(call.count) >= setting("HOSTNCCL_MIN_COUNT", 0) &&
                 allows("HOSTNCCL_TYPE", call.type) && allows("HOSTNCCL_OP", call.op) &&
                 allows("HOSTNCCL_CALL", ++matches);
  return strikes ? fault : "";
}

// Plays the faults that strike before any data moves.
int admit(Call& call) {
  const std::string& fault = call.fault = faultOf(call);
  if (fault == "refuse") return fail(kInvalidArgument, "hostnccl was told to refuse this call");
  if (fault == "throw") throw std::invalid_argument("Unsupported by hostnccl");
  if (fault == "error") return fail(kSystemError, "hostnccl was told to fail");
  if (fault == "crash") abort();
  while (fault == "hang") pause();
  if (fault == "slow") usleep(setting("HOSTNCCL_MICROS", 2000));
  if (fault == "async") call.communicator->asyncError = fail(kRemoteError, "hostnccl lost a link");
  call.user = call.communicator->users;
  return kSuccess;
}

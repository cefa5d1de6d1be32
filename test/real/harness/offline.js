/** The arguments with which `unshare` runs a command where loopback is the whole network. */
export function offline(...command) {
  const asRoot = process.getuid?.() === 0 ? [] : ['--map-root-user'];
  const script = 'PATH=$PATH:/usr/sbin:/sbin ip link set lo up && exec "$@"';
  return [...asRoot, '--net', 'sh', '-c', script, 'sh', ...command];
}

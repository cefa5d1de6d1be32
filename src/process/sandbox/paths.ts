import { homedir } from 'node:os';
import { isAbsolute, join, relative, sep } from 'node:path';
import type { Environment } from '../../core/project.ts';

const CREDENTIALS =
  `.ssh .gnupg .aws .azure .kube .docker .oci .netrc .git-credentials .npmrc .yarnrc.yml .pypirc .pgpass
  .vault-token .password-store .terraform.d .cargo/credentials .cargo/credentials.toml .gem/credentials .m2/settings.xml
  .gradle/gradle.properties .cache/huggingface/token .config/gh .config/glab-cli .config/hub .config/gcloud .config/op
  .config/git/credentials .config/rclone .config/sops .local/share/keyrings .mozilla .config/google-chrome
  .config/chromium .bash_history .zsh_history .claude .claude.json .codex .copilot .config/github-copilot .gemini .pi
  .config/opencode .local/share/opencode .config/cairn`.split(/\s+/);

/** Variables that move one of those elsewhere, or name another. */
const MOVED = `GNUPGHOME AWS_SHARED_CREDENTIALS_FILE KUBECONFIG DOCKER_CONFIG GH_CONFIG_DIR CLOUDSDK_CONFIG
  GOOGLE_APPLICATION_CREDENTIALS CLAUDE_CONFIG_DIR CODEX_HOME COPILOT_HOME PI_CODING_AGENT_DIR
  TEMPORAL_TLS_CLIENT_KEY_PATH`.split(/\s+/);

/** They hold other programs' files, and the sockets of services that would act for a step: Docker, D-Bus, tmux. */
export const SHARED_FOLDERS = ['/tmp', '/var/tmp', '/run'];

export function homeOf(env: Environment): string {
  return env.HOME ?? env.USERPROFILE ?? homedir();
}

/** A path such as `.config/gh`, wherever the XDG variables put it. */
export function inHome(path: string, env: Environment): string {
  const bases = {
    '.config/': env.XDG_CONFIG_HOME,
    '.cache/': env.XDG_CACHE_HOME,
    '.local/share/': env.XDG_DATA_HOME,
    '.local/state/': env.XDG_STATE_HOME,
  };
  const moved = Object.entries(bases).find(([prefix, base]) => base && path.startsWith(prefix));
  return moved ? join(moved[1]!, path.slice(moved[0].length)) : join(homeOf(env), path);
}

/** The usual places of keys and logins. A step reads one only if its profile names it. */
export function credentialPaths(env: Environment): string[] {
  const usual = CREDENTIALS.flatMap((path) => [join(homeOf(env), path), inHome(path, env)]);
  return [...new Set([...usual, ...MOVED.map((name) => env[name] ?? '').filter(isAbsolute)])];
}

export function isWithin(path: string, folder: string): boolean {
  const inside = relative(folder, path);
  return inside !== '..' && !inside.startsWith(`..${sep}`) && !isAbsolute(inside);
}

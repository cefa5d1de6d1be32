import type { Environment } from './agent.ts';

export const AWS_CREDENTIALS = [
  'AWS_ACCESS_KEY_ID',
  'AWS_SECRET_ACCESS_KEY',
  'AWS_SESSION_TOKEN',
  'AWS_BEARER_TOKEN_BEDROCK',
  'AWS_WEB_IDENTITY_TOKEN_FILE',
];
export const VERTEX_CREDENTIALS = ['GOOGLE_APPLICATION_CREDENTIALS'];

/** Providers whose key is not simply `<PROVIDER>_API_KEY`. */
const CREDENTIALS: Record<string, string[]> = {
  anthropic: ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN', 'ANTHROPIC_OAUTH_TOKEN'],
  google: ['GEMINI_API_KEY', 'GOOGLE_GENERATIVE_AI_API_KEY', 'GOOGLE_API_KEY'],
  'google-vertex': VERTEX_CREDENTIALS,
  'amazon-bedrock': AWS_CREDENTIALS,
  azure: ['AZURE_API_KEY', 'AZURE_OPENAI_API_KEY'],
  'azure-openai-responses': ['AZURE_OPENAI_API_KEY'],
  'github-copilot': ['COPILOT_GITHUB_TOKEN', 'GITHUB_TOKEN'],
  huggingface: ['HF_TOKEN'],
  'vercel-ai-gateway': ['AI_GATEWAY_API_KEY'],
};

/** The first of `credentials` that is an API key and is set. */
export function billedKey(env: Environment, credentials: string[]): string | undefined {
  return credentials.find((name) => name.endsWith('_API_KEY') && env[name]);
}

/** For CLIs that serve many providers and name a model `provider/model`. */
export function providerCredentials(provider: string | undefined): string[] {
  if (!provider) return [];
  return CREDENTIALS[provider] ?? [`${provider.toUpperCase().replaceAll('-', '_')}_API_KEY`];
}

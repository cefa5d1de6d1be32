import { useMutation } from '@tanstack/react-query';
import { signIn } from '../api/sign-in.ts';
import { Button, Field, Form } from '../components/form.tsx';
import { ErrorNotice } from '../components/states.tsx';

export function SignIn() {
  const { mutate, error, isPending } = useMutation({ mutationFn: signIn });
  return (
    <main className="sign-in">
      <title>Sign in · Cairn</title>
      <Form onSubmit={(fields) => mutate(String(fields.get('token')).trim())}>
        <img src="/ui/assets/icon.svg" alt="" />
        <h1>Sign in to Cairn</h1>
        <p className="muted">
          Open the address that <code>cairn ui</code> printed. It is a new one each time that the server starts.
        </p>
        <Field
          label="Or paste a token"
          hint={
            <>
              From <code>cairn serve</code> or <code>cairn token create</code>.
            </>
          }
        >
          <input name="token" type="password" autoComplete="off" pattern="\s*[!-~]+\s*" required />
        </Field>
        <ErrorNotice error={error && { message: error.message }} />
        <Button look="primary" type="submit" isBusy={isPending}>
          Sign in
        </Button>
      </Form>
    </main>
  );
}
